// This publisher reconnects, but asks for no confirms, so it cannot know what to send again. It fails by never-resent.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

var queue = cmp.Or(os.Getenv("QUEUE"), "orders")

func main() {
	for number := 1; ; time.Sleep(200 * time.Millisecond) {
		log.Print(publishFrom(&number))
	}
}

func publishFrom(number *int) error {
	conn, err := amqp.Dial(os.Getenv("AMQP_URL"))
	if err != nil {
		return err
	}
	defer conn.Close()
	channel, err := conn.Channel()
	if err == nil {
		_, err = channel.QueueDeclare(queue, true, false, false, false, amqp.Table{"x-queue-type": "quorum"})
	}
	for ; err == nil; *number++ {
		id := fmt.Sprint(queue, "-", *number)
		err = channel.Publish("", queue, false, false, amqp.Publishing{MessageId: id, Body: []byte(id), DeliveryMode: amqp.Persistent})
		time.Sleep(20 * time.Millisecond)
	}
	return err
}
