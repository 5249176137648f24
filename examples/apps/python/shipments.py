"""Lists the effects of careful_consumer.py, one id a line."""
import os
import sqlite3

database = sqlite3.connect(os.path.join(os.environ.get("QUORUMGATE_APP_DIR", "."), "shop.db"))
for (order,) in database.execute("SELECT id FROM shipments"):
    print(order)
