"""Give nothing to another site in the same browser, and let the page load nothing from outside."""

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

from slidescout.review.address import Address

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, address: Address) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        if not address.is_named_by(request.headers.get("Host", "")):
            raise Forbidden("this page is not served under that name: see review.hosts")
        if _is_from_another_site() and not _follows_a_link():
            raise Forbidden("this page answers only itself")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.path.startswith("/api/"):  # or the browser would keep slides beyond the bounds
            response.headers["Cache-Control"] = "no-store"
        return response


def _is_from_another_site() -> bool:
    """Another port of this machine is another site too."""
    own_origin = f"{request.scheme}://{request.host}"
    is_foreign_origin = request.headers.get("Origin", own_origin) != own_origin
    return is_foreign_origin or request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")


def _follows_a_link() -> bool:
    """A scanner's own page may link here. What opens is ours, in a window that the other site cannot read."""
    return request.method == "GET" and request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
