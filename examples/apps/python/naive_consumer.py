"""Acks after its work, but does the work again when an ack is lost. It fails by effect-doubled."""
import os
import time

import pika

QUEUE = os.environ.get("QUEUE", "orders")

effects = open(os.path.join(os.environ.get("QUORUMGATE_APP_DIR", "."), "effects"), "w")
while True:
    try:
        with pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])) as connection:
            channel = connection.channel()
            channel.queue_declare(QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
            for delivery, properties, body in channel.consume(QUEUE):
                print(properties.message_id, file=effects, flush=True)
                channel.basic_ack(delivery.delivery_tag)
    except (pika.exceptions.AMQPError, pika.adapters.utils.connection_workflow.AMQPConnectorException) as error:
        print(repr(error), flush=True)
        time.sleep(0.2)
