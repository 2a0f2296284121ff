"""An OTLP receiver that reads with OpenTelemetry's own protobuf definitions.

    collector.py http/protobuf|grpc TEAM REFUSALS

It lets in requests whose header `team` is TEAM, and says that it is unavailable to the first
REFUSALS of each signal. It prints its port, and then each span and each point as a line of JSON.
"""

import json
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

PROTOCOL, TEAM, REFUSALS = sys.argv[1], sys.argv[2], int(sys.argv[3])
seen, printing = Counter(), threading.Lock()


def plain(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [plain(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return table(value.kvlist_value.values)
    return kind and getattr(value, kind)


def table(pairs):
    return {pair.key: plain(pair.value) for pair in pairs}


def spans(request):
    for group in request.resource_spans:
        for span in (span for scope in group.scope_spans for span in scope.spans):
            yield {
                "span": span.name,
                "trace": span.trace_id.hex(),
                "id": span.span_id.hex(),
                "parent": span.parent_span_id.hex(),
                "start": span.start_time_unix_nano,
                "end": span.end_time_unix_nano,
                "attributes": table(span.attributes),
                "resource": table(group.resource.attributes),
                "whole": str(span),
            }


def points(request):
    for group in request.resource_metrics:
        for metric in (metric for scope in group.scope_metrics for metric in scope.metrics):
            kind = metric.WhichOneof("data")
            for point in getattr(metric, kind).data_points:
                if kind == "histogram":
                    assert len(point.bucket_counts) == len(point.explicit_bounds) + 1
                    assert sum(point.bucket_counts) == point.count
                yield {
                    "metric": metric.name,
                    "unit": metric.unit,
                    "value": point.count if kind == "histogram" else getattr(point, point.WhichOneof("value")),
                    "attributes": table(point.attributes),
                }


def receive(lines, request, team):
    """Returns an HTTP status."""
    if team != TEAM:
        return 401
    with printing:
        seen[lines] += 1
        if seen[lines] <= REFUSALS:
            return 503
        print("".join(json.dumps(line) + "\n" for line in lines(request)), end="", flush=True)
    return 200


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.headers["content-type"] == "application/x-protobuf"
        lines, message = {
            "/v1/traces": (spans, traces.ExportTraceServiceRequest),
            "/v1/metrics": (points, metrics.ExportMetricsServiceRequest),
        }[self.path]
        request = message.FromString(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(receive(lines, request, self.headers["team"]))
        self.send_header("content-type", "application/x-protobuf")
        self.send_header("content-length", "0")
        self.end_headers()


def serve_http():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


def serve_grpc():
    from concurrent.futures import ThreadPoolExecutor
    from types import SimpleNamespace

    import grpc
    from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2_grpc import add_MetricsServiceServicer_to_server
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import add_TraceServiceServicer_to_server

    def service(lines, response):
        def export(request, context):
            status = receive(lines, request, dict(context.invocation_metadata()).get("team"))
            if status != 200:
                context.abort(grpc.StatusCode.UNAVAILABLE if status == 503 else grpc.StatusCode.UNAUTHENTICATED, "no")
            return response()

        return SimpleNamespace(Export=export)

    server = grpc.server(ThreadPoolExecutor(2))
    add_TraceServiceServicer_to_server(service(spans, traces.ExportTraceServiceResponse), server)
    add_MetricsServiceServicer_to_server(service(points, metrics.ExportMetricsServiceResponse), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


serve_grpc() if PROTOCOL == "grpc" else serve_http()
