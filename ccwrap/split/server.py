"""Run the tails of a fixed set of models for devices, over HTTP."""

from __future__ import annotations

import asyncio
import hmac
import ipaddress
import signal
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from ccwrap.core.errors import UserError
from ccwrap.measure.roofline import Profile
from ccwrap.split import protocol, tensors
from ccwrap.split.network import Network

MOST_BYTES = 256 << 20
_STALLED = 60  # seconds without a byte of a request
_LINGERING = 2  # seconds for which a refused body is discarded, so that its sender can read the refusal


def resolved(host: str, port: int, has_token: bool) -> tuple[str, bool]:
    """The address to listen on, and whether it is a loopback one."""
    try:
        address = str(socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0][4][0])
    except (OSError, UnicodeError) as error:
        raise UserError(f"--host {host}: {error}") from None
    if not ((is_loopback := ipaddress.ip_address(address).is_loopback) or has_token):
        raise UserError(f"listening on {address} needs a token: set {protocol.TOKEN_VARIABLE}, or give --token-file")
    return address, is_loopback


def tls(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key)
    except OSError as error:
        raise UserError(
            f"{certificate} and {key or 'the key in it'} are no certificate with its key: {error}"
        ) from None
    return context


def _check_length(request: web.Request, most: float) -> None:
    if (length := request.content_length) is None:
        raise web.HTTPLengthRequired(text="a request needs a Content-Length")
    if length > most:
        raise web.HTTPRequestEntityTooLarge(int(most), length, text=f"{length} bytes are over the limit of {int(most)}")


async def _body(request: web.Request) -> bytes:
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    chunks = []
    try:
        while chunk := await asyncio.wait_for(request.content.readany(), _STALLED):
            chunks.append(chunk)
    except (TimeoutError, ConnectionError):
        raise web.HTTPRequestTimeout(text="the request did not arrive whole") from None
    return b"".join(chunks)


async def _invite_later(_: web.Request) -> None:
    """A client that waits for leave to send its body gets it only once the request has passed every check."""


class Server:
    def __init__(
        self, networks: Sequence[Network], profile: Profile, token: str = "", workers: int = 1, most: float = MOST_BYTES
    ) -> None:
        self.networks = {network.graph.hash: network for network in networks}
        self._cuts = {network: {str(cut): cut for cut in network.served[:-1]} for network in networks}
        self.profile, self.workers, self.most, self._token = profile, workers, most, token
        self._pool, self._running = ThreadPoolExecutor(workers), 0

    async def _status(self, _: web.Request) -> web.Response:
        facts = {"profile": self.profile.to_data(), "models": list(self.networks), "most_bytes": self.most}
        return web.json_response(facts | {"workers": self.workers, "running": self._running})

    async def _ping(self, request: web.Request) -> web.Response:
        _check_length(request, protocol.MOST_PING)
        size = request.query.get("reply", "0")
        if not (size.isdecimal() and len(size) < 10 and int(size) <= protocol.MOST_PING):
            raise web.HTTPBadRequest(text=f"reply must be a number of bytes up to {protocol.MOST_PING}")
        await _body(request)
        return web.Response(body=bytes(int(size)))

    @staticmethod
    def _answer(network: Network, cut: int, body: bytes) -> tuple[bytes, float]:
        given = tensors.decode(body, network.types_of(network.graph.crossing(cut)))
        session, start = network.half(cut, True), time.perf_counter()
        return tensors.encode(network.run(session, given)), time.perf_counter() - start

    async def _task(self, request: web.Request) -> web.Response:
        if not (network := self.networks.get(request.match_info["hash"])):
            raise web.HTTPNotFound(text="this server was not started with a model of that hash")
        if (cut := self._cuts[network].get(request.match_info["cut"])) is None:
            raise web.HTTPNotFound(text="the model has no such cut")
        _check_length(request, min(self.most, tensors.most_bytes(network.types_of(network.graph.crossing(cut)))))
        body = await _body(request)
        start, loop = time.perf_counter(), asyncio.get_running_loop()
        self._running += 1
        try:
            reply, seconds = await loop.run_in_executor(self._pool, self._answer, network, cut, body)
        except UserError as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None
        finally:
            self._running -= 1
        times = {protocol.HELD: str(time.perf_counter() - start), protocol.COMPUTED: str(seconds)}
        return web.Response(body=reply, headers=times)

    def application(self) -> web.Application:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            given = request.headers.get("Authorization", "").encode(errors="replace")
            if self._token and not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
                raise web.HTTPUnauthorized(text=f"the token is wrong or missing; set {protocol.TOKEN_VARIABLE}")
            return await handler(request)

        application = web.Application(middlewares=[guard])
        application.router.add_get(protocol.STATUS, self._status)
        application.router.add_post(protocol.PING, self._ping, expect_handler=_invite_later)
        application.router.add_post(protocol.TASK, self._task, expect_handler=_invite_later)
        return application

    async def serve(self, host: str, port: int, context: ssl.SSLContext | None, ready: Callable[[int], None]) -> None:
        """Until SIGINT or SIGTERM. `ready` gets the port."""
        address, _ = resolved(host, port, bool(self._token))
        runner = web.AppRunner(
            self.application(), access_log=None, auto_decompress=False, lingering_time=_LINGERING, shutdown_timeout=5
        )
        stop = asyncio.Event()
        for number in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await runner.setup()
        try:
            await web.TCPSite(runner, address, port, ssl_context=context).start()
            ready(runner.addresses[0][1])
            await stop.wait()
        finally:
            await runner.cleanup()
