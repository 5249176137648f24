# In this folder, `mage app NAME` runs one of these, and `mage gate` all. The Python ones need Debian's python3-pika.
scenarios: []
apps:
  - name: go-careful
    commands: [go run ./go/careful-publisher, go run ./go/careful-consumer]
    effects: cat "$QUORUMGATE_APP_DIR/effects"
  - name: go-naive-publisher
    command: go run ./go/naive-publisher
  - name: go-naive-consumer
    command: go run ./go/naive-consumer
    feed: orders
  - name: python-careful
    commands: [/usr/bin/python3 python/careful_publisher.py, /usr/bin/python3 python/careful_consumer.py]
    effects: /usr/bin/python3 python/shipments.py
  - name: python-naive-publisher
    command: /usr/bin/python3 python/naive_publisher.py
  - name: python-naive-consumer
    command: /usr/bin/python3 python/naive_consumer.py
    feed:
      - queue: orders
        body: '{"order": "{id}"}'
        content_type: application/json
    effects: cat "$QUORUMGATE_APP_DIR/effects"
