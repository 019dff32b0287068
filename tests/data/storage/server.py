"""moto's S3 server on loopback, behind a layer that can refuse and drop."""

import os
import threading
from unittest import mock

import pytest

KEY, SECRET = "MADEUPKEYID", "made/up+secret"


class Server:
    def __init__(self, app):
        self.app, self.fault, self.ranges = app, None, []

    def __call__(self, request, respond):
        is_get = request["REQUEST_METHOD"] == "GET"
        if "HTTP_RANGE" in request:
            self.ranges.append(request["HTTP_RANGE"])
        if self.fault == "refuse" or (self.fault == "refuse reads" and is_get):
            respond("403 Forbidden", [("Content-Type", "application/xml")])
            return [f"<Error><Code>AccessDenied</Code><Message>{KEY}</Message></Error>".encode()]
        body = b"".join(self.app(request, respond))
        return [body[: len(body) // 2] if self.fault == "drop" and is_get else body]


@pytest.fixture(scope="module")
def s3_server():
    environment = {name: value for name, value in os.environ.items() if name[:4] != "AWS_"} | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    with mock.patch.dict(os.environ, environment, clear=True):
        import boto3
        from moto.server import create_backend_app
        from werkzeug.serving import make_server

        server = Server(create_backend_app("s3"))
        http = make_server("127.0.0.1", 0, server, threaded=True)
        threading.Thread(target=http.serve_forever, daemon=True).start()
        endpoint = os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{http.port}"
        server.client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")
        server.client.create_bucket(Bucket="runs")
        yield server
        http.shutdown()


@pytest.fixture
def s3(s3_server):
    def put(files):
        for key, body in files.items():
            s3_server.client.put_object(Bucket="runs", Key=key, Body=body)

    s3_server.put, s3_server.ranges = put, []
    yield s3_server
    s3_server.fault = None
    for each in s3_server.client.list_objects_v2(Bucket="runs").get("Contents", []):
        s3_server.client.delete_object(Bucket="runs", Key=each["Key"])
