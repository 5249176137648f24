"""Clients with one trait each, named by the first argument. Each uses a queue of that name."""
import itertools
import os
import sys
import time

import pika
from pika.adapters.utils.connection_workflow import AMQPConnectorException

NAME = sys.argv[1]
QUORUM = {"x-queue-type": "quorum"}
state = {"number": 1, "subscribed": False, "tag": None}


def connected(work, arguments=QUORUM, heartbeat=None):
    parameters = pika.URLParameters(os.environ["BROKER"])
    parameters.heartbeat = heartbeat
    while True:
        try:
            with pika.BlockingConnection(parameters) as connection:
                channel = connection.channel()
                channel.queue_declare(NAME, durable=True, arguments=arguments)
                return work(channel)
        except (pika.exceptions.AMQPError, AMQPConnectorException) as error:
            print(repr(error), flush=True)
            time.sleep(0.2)


def publisher(exchange="", mode=2, mandatory=True, last=None, new_id=False, body=None):
    def work(channel):
        channel.confirm_delivery()
        while last is None or state["number"] <= last:
            name = f"{NAME}-{state['number']}"
            properties = pika.BasicProperties(delivery_mode=mode, message_id=f"{name}-{time.time()}" if new_id else None)
            channel.basic_publish(exchange, NAME, body or name + " secret-body", properties, mandatory)
            state["number"] += 1
            channel.connection.sleep(0.02)
    return work


def finite(channel):
    # Faults come one at a time, so a fixed count could run out while another command has its turn.
    cut_twice = next(turns) >= 2
    publisher(last=state["number"] + 1 if cut_twice else None, new_id=True)(channel)


def transactions(channel):
    channel.exchange_declare(NAME, "headers", durable=True)
    channel.queue_bind(NAME, NAME, arguments={"kind": 7})
    channel.tx_select()
    while True:
        properties = pika.BasicProperties(delivery_mode=2, headers={"kind": 7})
        channel.basic_publish(NAME, "", f"never meant {time.time()}", properties)
        channel.tx_rollback()
        for part in range(3):
            channel.basic_publish(NAME, "", f"{state['number']}.{part}".ljust(200_000), properties)
        channel.tx_commit()
        state["number"] += 1
        channel.connection.sleep(0.3)


def batch_acks(channel):
    channel.basic_qos(prefetch_count=20)
    for count, (delivery, _, _) in enumerate(channel.consume(NAME), 1):
        if count % 5 == 0:
            channel.basic_nack(delivery.delivery_tag, multiple=True, requeue=False)
        elif count % 5 == 3:
            channel.basic_ack(delivery.delivery_tag, multiple=True)


def acks(channel):
    for delivery, _, _ in channel.consume(NAME):
        channel.basic_ack(delivery.delivery_tag)


def subscribes_once(channel):
    while state["subscribed"]:
        channel.connection.sleep(1)
    state["subscribed"] = True
    acks(channel)


def late_acks(channel):
    if tag := state["tag"]:
        state["tag"] = None
        channel.basic_ack(tag)
    for delivery, _, _ in channel.consume(NAME):
        earlier, state["tag"] = state["tag"], delivery.delivery_tag
        if earlier:
            channel.basic_ack(earlier)


def drops_some(channel):
    with open(os.path.join(os.environ["QUORUMGATE_APP_DIR"], NAME), "a") as effects:
        for delivery, properties, _ in channel.consume(NAME):
            if next(turns) % 10 and not delivery.redelivered:
                print(properties.message_id, file=effects, flush=True)
            channel.basic_ack(delivery.delivery_tag)


def crashes(channel):
    try:
        acks(channel)
    finally:
        os._exit(1)


turns = itertools.count()
{
    "unroutable": lambda: connected(publisher("amq.direct", mandatory=False)),
    "transient": lambda: connected(publisher(mode=1), {"x-queue-type": "classic"}),
    "deaf": lambda: connected(acks, heartbeat=0),
    "subscribes-once": lambda: connected(subscribes_once),
    "late-acks": lambda: connected(late_acks),
    "drops-some": lambda: connected(drops_some),
    "finite": lambda: connected(finite),
    "alike": lambda: connected(publisher(body="ping")),
    "one-message": lambda: connected(publisher(last=1)),
    "transactions": lambda: connected(transactions),
    "batch-acks": lambda: connected(batch_acks),
    "crashes": lambda: connected(crashes),
    "idle": lambda: connected(lambda channel: None),
}[NAME]()
