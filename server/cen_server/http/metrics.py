"""Prometheus metrics. A label's values come from the code, never from a request: no text, no name of a vault."""

import time
from collections.abc import Collection, Mapping
from typing import Any

import prometheus_client as prometheus
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cen_core.domain.settings import Role
from cen_core.engine import Engine
from cen_server.http.gate import grant_of
from cen_server.http.tokens import ForbiddenError
from cen_tools.replies import Json
from cen_tools.toolbox import Permit, Toolbox

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
_OTHER = "other"


class Metrics:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self._registry)
        own: dict[str, Any] = {"namespace": "cen", "registry": self._registry}
        timed: dict[str, Any] = own | {"buckets": _SECONDS}
        self._requests = prometheus.Histogram("request_seconds", "Time to a reply.", ["route", "status"], **timed)
        self.tools = prometheus.Histogram("tool_seconds", "Time of a tool's call.", ["tool", "outcome"], **timed)
        self._layers = prometheus.Histogram("layer_seconds", "Time of a retrieval's layer.", ["layer"], **timed)
        self._loaded = prometheus.Gauge("model_loaded", "Whether a model is up.", ["role"], **own)
        self._open = prometheus.Gauge("open_vaults", "Vaults in memory.", **own)
        self._pending = prometheus.Gauge("pending", "Memories of open vaults that await a vector or the judge.", **own)
        self._failures = prometheus.Gauge("failures", "Models and kinds of background work that last failed.", **own)

    def retrieved(self, timings: Mapping[str, float]) -> None:
        for layer, milliseconds in timings.items():
            self._layers.labels(layer).observe(milliseconds / 1000)

    def measuring(self, app: ASGIApp, routes: Collection[str]) -> ASGIApp:
        """Return the app, timed up to each reply's first byte, since a stream may stay open for days."""

        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            began, path = time.perf_counter(), scope.get("path", "").rstrip("/")

            async def sending(message: Message) -> None:
                if message["type"] == "http.response.start":
                    labels = path if path in routes else _OTHER, message["status"]
                    self._requests.labels(*labels).observe(time.perf_counter() - began)
                await send(message)

            await app(scope, receive, sending)

        return measured

    async def page(self, request: Request) -> Response:
        if not grant_of(request).metrics:
            raise ForbiddenError("The metrics are of all vaults, and need a token that was made with --metrics.")
        models, load = self._engine.models, self._engine.load()
        for role in Role:
            self._loaded.labels(role.value).set(role in models.loaded)
        self._open.set(load.vaults)
        self._pending.set(load.pending)
        self._failures.set(load.failures)
        return Response(prometheus.generate_latest(self._registry), media_type="text/plain; version=0.0.4")


class MeasuredToolbox(Toolbox):
    def __init__(self, toolbox: Toolbox, metrics: Metrics) -> None:
        super().__init__(toolbox.engine, toolbox.locked)
        self._metrics = metrics

    async def call(self, name: str, arguments: Mapping[str, Any], permit: Permit | None = None) -> Json:
        began, outcome = time.perf_counter(), "error"
        try:
            reply = await super().call(name, arguments, permit)
            outcome = "degraded" if "degraded" in reply else "ok"
        finally:
            labels = name if name in self.tools else _OTHER, outcome
            self._metrics.tools.labels(*labels).observe(time.perf_counter() - began)
        if "answerable" in reply:
            self._metrics.retrieved(reply.get("timings", {}))
        return reply
