// This publisher moves on only once a message is confirmed, and sends it again under the same id until then.
package main

import (
	"cmp"
	"errors"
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
	conn, err := amqp.Dial(os.Getenv("AMQP_URL")) // heartbeats are on by default
	if err != nil {
		return err
	}
	defer conn.Close()
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	if _, err := channel.QueueDeclare(queue, true, false, false, false, amqp.Table{"x-queue-type": "quorum"}); err != nil {
		return err
	}
	if err := channel.Confirm(false); err != nil {
		return err
	}
	returns := channel.NotifyReturn(make(chan amqp.Return, 1))
	for ; ; *number++ {
		id := fmt.Sprint(queue, "-", *number)
		message := amqp.Publishing{MessageId: id, Body: []byte(id), DeliveryMode: amqp.Persistent}
		confirm, err := channel.PublishWithDeferredConfirm("", queue, true, false, message)
		if err != nil {
			return err
		}
		// A message with no route is confirmed too, after its return.
		if !confirm.Wait() || len(returns) > 0 {
			return errors.New(id + " was not stored")
		}
		time.Sleep(20 * time.Millisecond)
	}
}
