# A relay beside Mosquitto. docs/operators/settings.md lists every setting.
database: /var/lib/etch/etch.db
# The archive is /var/lib/etch/etch.db.archive, unless you name a directory on another disk.
# archive: { directory: /mnt/archive }

key:
  keystore: /etc/etch/relay-key.json
  passwordFile: /etc/etch/relay-key.password

chain:
  id: 11155111
  rpc:
    - https://node.example.com
  # As `etch deploy` printed them.
  contract: 0x0000000000000000000000000000000000000000
  startBlock: 0

broker:
  url: mqtts://localhost:8884
  ca: /etc/etch/pki/ca.crt
  cert: /etc/etch/pki/relay.crt
  key: /etc/etch/pki/relay.key

http:
  port: 8080
