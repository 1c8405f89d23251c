"""Signing in and out, and choosing a language."""

from fastapi import APIRouter, Request, Response

from clearwell.errors import InputError
from clearwell.messages import LANGUAGES
from clearwell.web.guard import address_of
from clearwell.web.site import Text, TheSite, go_to, render

routes = APIRouter()
_COOKIE_SECONDS = 7 * 86400  # it outlives its sign-in, so that a page can say that this has expired


@routes.get("/language/{code}")
def choose_language(code: str, back: str = "/") -> Response:
    response = go_to(back)
    if code in LANGUAGES:
        response.set_cookie("clearwell_language", code, max_age=365 * 86400, samesite="lax")
    return response


@routes.get("/login")
def login_page(request: Request, back: str = "/") -> Response:
    return render(request, "login.html", values={"back": back})


@routes.post("/login")
def login(request: Request, site: TheSite, name: Text = "", password: Text = "", back: Text = "/") -> Response:
    try:
        site.accounts.verify(name, password, address_of(request))
    except InputError as error:
        return render(request, "login.html", 401, values={"name": name, "back": back}, error=str(error))
    response = go_to(back)
    response.set_cookie(
        "clearwell_session", site.accounts.start_session(name), _COOKIE_SECONDS, httponly=True, samesite="strict"
    )
    return response


@routes.post("/logout")
def logout(request: Request, site: TheSite) -> Response:
    site.accounts.end_session(request.cookies.get("clearwell_session", ""))
    response = go_to("/")
    response.delete_cookie("clearwell_session")
    return response
