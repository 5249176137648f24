"""Moves on only once a message is confirmed, and sends it again under the same id until then."""
import os
import time

import pika

QUEUE = os.environ.get("QUEUE", "orders")

number = 1
while True:
    try:
        with pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])) as connection:
            channel = connection.channel()
            channel.queue_declare(QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
            channel.confirm_delivery()
            while True:
                order = f"{QUEUE}-{number}"
                # It raises unless the message is confirmed, and not returned.
                channel.basic_publish("", QUEUE, order, pika.BasicProperties(message_id=order, delivery_mode=2), mandatory=True)
                number += 1
                connection.sleep(0.02)  # unlike time.sleep, this keeps the heartbeat going
    except (pika.exceptions.AMQPError, pika.adapters.utils.connection_workflow.AMQPConnectorException) as error:
        print(repr(error), flush=True)
        time.sleep(0.2)
