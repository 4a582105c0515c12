"""From what the user typed to the URL of a file's bytes, and who may see which credentials."""

from __future__ import annotations

import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from httpx2 import URL, InvalidURL
from huggingface_hub import constants

from ..._base.errors import ReadError, printable
from ..urls import shown_name

Origin = tuple[str, str, int | None]

LOG_IN = "Run `hf auth login`, or set HF_TOKEN."
_PUBLIC_HUB = "https://huggingface.co"
_PUBLIC_HOSTS = ("huggingface.co", "www.huggingface.co", "hf.co")
_GITHUB_PAGE = re.compile(r"(?i)\A(https?://(?:www\.)?github\.com/[^/]+/[^/]+)/blob/")
_HUB_FORM = "Write hf://OWNER/REPO/FILE, or hf://OWNER/REPO@REVISION/FILE."


def origin_of(url: URL) -> Origin:
    return url.scheme, url.host, url.port


@dataclass(frozen=True)
class HubFile:
    endpoint: str
    kind: str  # "model", "dataset" and so on
    repository: str
    revision: str
    path: str

    @property
    def url(self) -> URL:
        prefix = constants.REPO_TYPES_URL_PREFIXES.get(self.kind, "")
        file = f"{quote(self.revision, safe='')}/{quote(self.path)}"
        return URL(f"{self.endpoint}/{prefix}{self.repository}/resolve/{file}")

    @property
    def listing_url(self) -> URL:
        revision = quote(self.revision, safe="")
        return URL(f"{self.endpoint}/api/{self.kind}s/{self.repository}/revision/{revision}")

    def typed(self, path: str) -> str:
        """What a user writes for another file of this repository."""
        if self.endpoint != constants.ENDPOINT:
            return str(replace(self, path=path).url)
        prefix = constants.REPO_TYPES_URL_PREFIXES.get(self.kind, "")
        is_default = self.revision == constants.DEFAULT_REVISION
        revision = "" if is_default else f"@{quote(self.revision, safe='')}"
        return f"hf://{prefix}{self.repository}{revision}/{path}"


@dataclass(frozen=True)
class Address:
    name: str  # the only part that may be shown
    url: URL = field(repr=False)
    authorization: str | None = field(repr=False)  # for the origin of `url` alone
    hub: HubFile | None = None

    def error(self, problem: str, kind: type[ReadError] = ReadError) -> ReadError:
        return kind(f"{printable(self.name)} {problem}")

    def at_revision(self, revision: str) -> Address:
        assert self.hub
        hub = replace(self.hub, revision=revision)
        return replace(self, url=hub.url, hub=hub)

    def beside(self, relative: str) -> Address:
        """A file in this one's folder, by a path that has no `..` in it."""
        name = f"{self.name.rpartition('/')[0]}/{relative}"
        if self.hub:
            folder, slash, _ = self.hub.path.rpartition("/")
            hub = replace(self.hub, path=folder + slash + relative)
            return replace(self, name=name, url=hub.url, hub=hub)
        path, mark, query = self.url.raw_path.partition(b"?")  # it may sign the whole folder
        path = b"%s/%s" % (path.rpartition(b"/")[0], quote(relative).encode())
        return replace(self, name=name, url=self.url.copy_with(raw_path=path + mark + query))


def parse_address(text: str) -> Address:
    name = shown_name(text)
    if text[:3].lower() == "hf:":
        return _on_hub(name, "hf:" + name[3:], constants.ENDPOINT)
    try:
        url = URL(_GITHUB_PAGE.sub(r"\1/raw/", text))
        is_valid = bool(url.host) and (url.port or 0) < 1 << 16
    except (InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:  # a password with a slash in it may be anywhere in the text
        raise ReadError("The URL is not valid. Check its host and port, and %-encode a password.")
    bare = url.copy_with(username=None, password=None, fragment=None)
    if url.userinfo:
        secret = b64encode(f"{url.username}:{url.password}".encode()).decode()
        return Address(name, bare, f"Basic {secret}")
    if url.host in _PUBLIC_HOSTS:
        return _on_hub(name, _PUBLIC_HUB + url.raw_path.decode().partition("?")[0], _PUBLIC_HUB)
    if str(bare).startswith(f"{constants.ENDPOINT}/"):
        return _on_hub(name, str(bare.copy_with(query=None)), constants.ENDPOINT)
    return Address(name, bare, None)


def _on_hub(name: str, text: str, endpoint: str) -> Address:
    from huggingface_hub import parse_hf_uri

    try:
        uri = parse_hf_uri(text, endpoint)
    except ValueError:
        uri = None
    if uri is None or not uri.is_repo or ".." in uri.path_in_repo.split("/"):
        raise ReadError(f"{printable(name)} is not a file in a hub's repository. {_HUB_FORM}")
    if constants.is_offline_mode():
        raise ReadError(f"{printable(name)} is on a hub, and HF_HUB_OFFLINE is set. Unset it.")
    revision = uri.revision or constants.DEFAULT_REVISION
    hub = HubFile(endpoint, uri.type, uri.id, revision, uri.path_in_repo)
    token = _token(name) if endpoint == constants.ENDPOINT else None
    return Address(name, hub.url, token and f"Bearer {token}", hub)


def _token(name: str) -> str | None:
    from huggingface_hub import get_token

    try:
        token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
        if not token or re.fullmatch(r"[!-~]+", token):
            return token
    except Exception:  # it reads files and may renew the token, and its errors may quote it
        pass
    raise ReadError(f"{printable(name)} cannot be read: your token is unusable. {LOG_IN}")
