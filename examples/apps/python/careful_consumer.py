"""Acks after its work, and writes each message's id and effect in one transaction, so that none is doubled."""
import os
import sqlite3
import time

import pika

QUEUE = os.environ.get("QUEUE", "orders")

database = sqlite3.connect(os.path.join(os.environ.get("QUORUMGATE_APP_DIR", "."), "shop.db"))
database.executescript("CREATE TABLE IF NOT EXISTS inbox (id PRIMARY KEY); CREATE TABLE IF NOT EXISTS shipments (id)")


def ship(order):
    with database:
        if database.execute("INSERT OR IGNORE INTO inbox VALUES (?)", [order]).rowcount:
            database.execute("INSERT INTO shipments VALUES (?)", [order])


while True:
    try:
        with pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])) as connection:
            channel = connection.channel()
            channel.queue_declare(QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
            channel.basic_qos(prefetch_count=10)
            for delivery, properties, body in channel.consume(QUEUE):
                ship(properties.message_id)
                channel.basic_ack(delivery.delivery_tag)
    except (pika.exceptions.AMQPError, pika.adapters.utils.connection_workflow.AMQPConnectorException) as error:
        print(repr(error), flush=True)
        time.sleep(0.2)
