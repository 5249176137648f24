"""Asks for no confirms, and dies with its first connection. It fails by never-resent and never-reconnected."""
import itertools
import os

import pika

QUEUE = os.environ.get("QUEUE", "orders")

with pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])) as connection:
    channel = connection.channel()
    channel.queue_declare(QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
    for number in itertools.count(1):
        channel.basic_publish("", QUEUE, f"{QUEUE}-{number}", pika.BasicProperties(delivery_mode=2))
        connection.sleep(0.02)
