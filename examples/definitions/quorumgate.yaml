waivers:
  - rule: no-dead-letter-exchange
    subject: parked
    reason: It is the end of the line, and people read it with care.
