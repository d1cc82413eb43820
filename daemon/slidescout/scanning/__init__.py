"""The `Microscope` protocol, the one scan loop, and its Micro-Manager adapter."""

from slidescout.scanning.microscope import Microscope, MicroscopeError

__all__ = ["Microscope", "MicroscopeError"]
