"""From a checkpoint to the ONNX file that the daemon runs."""
