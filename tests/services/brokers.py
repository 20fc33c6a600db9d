"""A real NATS server, librdkafka's mock of a Kafka cluster, and a sender for webhooks."""

import asyncio
import hmac
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import nats
from confluent_kafka import Producer
from servers import free_port, program, serving

SECRET = "a-shared-s3cret"


class JetStream:
    def __init__(self, url):
        self.url = url

    def do(self, work):
        async def connected():
            client = await nats.connect(self.url, token=SECRET)
            await work(client.jetstream())
            await client.close()

        asyncio.run(connected())

    def add(self, name, **options):
        """Gives the feed's `pull`."""
        self.do(lambda js: js.add_stream(name=name, subjects=[f"{name}.*"], **options))
        return {"type": "nats", "url": self.url, "stream": name, "password_env": "TEST_SECRET"}

    def send(self, name, events, subject="a"):
        async def each(js):
            for event in events:
                await js.publish(f"{name}.{subject}", event)

        self.do(each)


@contextmanager
def jetstream(folder, port=None):
    port = port or free_port()
    options = ["-js", "-a", "127.0.0.1", "-p", str(port), "-sd", folder / "nats", "--auth", SECRET]
    with serving([program("nats-server"), *options], port, folder / "nats.log"):
        yield JetStream(f"nats://127.0.0.1:{port}")


class MockKafka:
    """The cluster lasts as long as this does. A topic has four partitions, each of which keeps about 5 MB."""

    def __init__(self):
        self.producer = Producer({"test.mock.num.brokers": 2, "log_level": 0})
        self.servers = ",".join(f"{b.host}:{b.port}" for b in self.producer.list_topics(timeout=30).brokers.values())

    def send(self, topic, events, partition=0):
        for event in events:
            self.producer.produce(topic, event, key=b"k", partition=partition)
        assert self.producer.flush(60) == 0
        return {"type": "kafka", "servers": self.servers, "topic": topic}


def signed(body, secret=SECRET):
    return {"X-Weir-Signature": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()}


def post(port, feed, body, headers=None, method="POST"):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, f"/{feed}", body, signed(body) if headers is None else headers)
        return connection.getresponse().status
