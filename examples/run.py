"""Starts a run on a remote supervisor, follows it, and puts its questions to you.

    pip install grpcio-tools
    mkdir stubs
    python -m grpc_tools.protoc -I proto --python_out=stubs --grpc_python_out=stubs proto/stell/v1/*.proto
    PYTHONPATH=stubs STELL_REMOTE='stells://…' python examples/run.py "Fix the rounding"
"""

import hashlib
import os
import ssl
import sys
import uuid
from urllib.parse import parse_qsl, urlsplit

import grpc
from stell.v1 import sessions_pb2 as api
from stell.v1.sessions_pb2_grpc import SessionServiceStub


def connect(address):
    url = urlsplit(address)
    query = dict(parse_qsl(url.query))
    certificate, options = None, []
    if "pin" in query:
        # gRPC cannot pin. So the certificate is fetched, checked, and made the only root.
        pem = ssl.get_server_certificate((url.hostname, url.port))
        if hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest() != query["pin"]:
            sys.exit("the certificate does not match the pin")
        certificate, options = pem.encode(), [("grpc.ssl_target_name_override", "localhost")]
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(certificate),
        grpc.access_token_call_credentials(query["token"]),
    )
    options.append(("grpc.max_receive_message_length", 64 << 20))
    return SessionServiceStub(grpc.secure_channel(url.netloc, credentials, options))


def main(prompt):
    sessions = connect(os.environ["STELL_REMOTE"])
    # With an id, the same request can be sent again and starts no second run.
    request_id = [("stell-request-id", str(uuid.uuid4()))]
    request = api.CreateSessionRequest(prompt=api.Prompt(text=prompt))
    top = sessions.CreateSession(request, metadata=request_id).session.id

    for response in sessions.Watch(api.WatchRequest(session=top, follow=True, descendants=True)):
        event = response.event
        # Agents write these texts. `!r` keeps a terminal from obeying any controls in them.
        match event.WhichOneof("data"):
            case "tool_started":
                print(f"{event.tool_started.tool} {event.tool_started.summary!r}")
            case "permission_requested":
                asked = event.permission_requested
                allowed = input(f"Allow {asked.tool} {asked.subject!r}? [y/N] ") == "y"
                reply = api.REPLY_ONCE if allowed else api.REPLY_DENY
                sessions.Answer(api.AnswerRequest(session=event.session, question=asked.question, reply=reply))
            case "user_asked":
                asked = event.user_asked
                text = input(f"{asked.text!r} ")
                sessions.Respond(api.RespondRequest(session=event.session, call_id=asked.call_id, text=text))
            case "turn_completed" if event.session == top:
                return print(event.turn_completed.answer)
            case "turn_failed" if event.session == top:
                sys.exit(event.turn_failed.message)


if __name__ == "__main__":
    main(sys.argv[1])
