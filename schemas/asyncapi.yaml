asyncapi: 3.0.0
id: urn:roundproof
info:
  title: Roundproof
  version: "1"
  description: |
    Settlement of live Progressive Texas Hold'em Bonus. The operations are the worker's: game
    servers send what it receives, and wallets, auditors and displays receive what it sends.

    - Every record is one JSON object in UTF-8, keyed by its pit. Amounts are 64-bit integers in
      the currency's minor unit.
    - A pit's partition is murmur2 of its key, as in Java's client, and is the same in all four
      topics. The count is chosen when they are created (6 by default) and can never change.
    - Workers write in transactions, so every reader sets `isolation.level=read_committed`.
    - `roundproof trim` may delete the oldest records, so a partition need not start at offset 0.
      Its topics `roundproof.ledger-trims` and `roundproof.wallet-trims` are for Roundproof's own
      readers.
    - Readers tolerate fields and kinds that they do not know.
    - A pit that has accepted a `controls_published` is judged by engine 2. It takes signed events,
      which have `v: 2`, and may hold a large payout until a `hold_resolved`.
    - `roundproof`, in the topics' names, is the default of the `--prefix` setting.
    - `roundproof topics create` also turns off unclean leader election, and sets
      `min.insync.replicas` to one less than the replication, and at least 1.
defaultContentType: application/json

servers:
  local:
    host: localhost:9092
    protocol: kafka
    description: A broker on your own machine, such as that of `roundproof kafka run`.

channels:
  events:
    address: roundproof.events
    description: What happened at the tables. Order in the log decides, never a clock.
    messages:
      event: {$ref: "#/components/messages/event"}
    bindings:
      kafka:
        bindingVersion: 0.5.0
        partitions: 6
        topicConfiguration:
          cleanup.policy: [delete]
          retention.ms: -1
          retention.bytes: -1
          message.timestamp.type: LogAppendTime
  ledger:
    address: roundproof.ledger
    description: Every event with its verdict, and all that it caused. Enough to replay any round.
    messages:
      entry: {$ref: "#/components/messages/entry"}
    bindings:
      kafka:
        bindingVersion: 0.5.0
        partitions: 6
        topicConfiguration:
          cleanup.policy: [delete]
          retention.ms: -1
          retention.bytes: -1
  wallet:
    address: roundproof.wallet
    description: The money that flows back to players. Whoever reads it sees every operator's.
    messages:
      instruction: {$ref: "#/components/messages/instruction"}
    bindings:
      kafka:
        bindingVersion: 0.5.0
        partitions: 6
        topicConfiguration:
          cleanup.policy: [delete]
          retention.ms: -1
          retention.bytes: -1
  meters:
    address: roundproof.meters
    description: Each pit's latest jackpot figures.
    messages:
      meter: {$ref: "#/components/messages/meter"}
    bindings:
      kafka:
        bindingVersion: 0.5.0
        partitions: 6
        topicConfiguration:
          cleanup.policy: [compact]

operations:
  receiveEvents:
    action: receive
    channel: {$ref: "#/channels/events"}
    summary: Give each record one verdict. A malformed one is kept, with the reason.
    bindings:
      kafka:
        bindingVersion: 0.5.0
        groupId: {type: string, default: roundproof.workers}
  forwardEvents:
    action: send
    channel: {$ref: "#/channels/events"}
    summary: Pass a record from a wrong partition to its pit's own, with its value unchanged.
  sendEntries:
    action: send
    channel: {$ref: "#/channels/ledger"}
    summary: Append to each pit's ledger. Game servers read their verdicts here.
  sendInstructions:
    action: send
    channel: {$ref: "#/channels/wallet"}
    summary: Instruct wallets, in the transaction that writes the ledger's entries.
  sendMeters:
    action: send
    channel: {$ref: "#/channels/meters"}
    summary: Publish the jackpot's figures, in that same transaction.

components:
  # The payloads' files are JSON Schema 2020-12, and keep to keywords that mean the same in
  # draft 7, which is the draft that every AsyncAPI tool reads.
  messages:
    event:
      title: Event
      summary: At most 64 KiB. After a crash, publish it again unchanged; a repeat has no effect.
      description: >-
        An event with an approval, or a `round_closed`, may have `v: 2`, an `origin` and
        `signatures`. `controls_published` and `hold_resolved` always do. Each signature is Ed25519,
        over `roundproof-event-v2`, a newline, and the RFC 8785 form of the event without
        `signatures`. Every other event has `v: 1`.
        The private halves of the keys in these examples are public, so never list them in controls.
      headers:
        type: object
        properties:
          roundproof-origin:
            type: string
            pattern: ^([0-9]{1,9}):([0-9]{1,18}):(-?[0-9]{1,18})$
            description: >-
              On a forwarded record, `partition:offset:arrived_ms` of where it was first
              published. Workers set it; game servers do not.
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema: {$ref: json/event.schema.json}
      bindings:
        kafka:
          bindingVersion: 0.5.0
          key: &pit # An anchor, since AsyncAPI's JSON Schema refuses a $ref here.
            type: string
            pattern: ^[A-Za-z0-9._-]{1,64}$
            description: The pit's name, in UTF-8.
      examples:
        - name: ante
          summary: An ante of USD 10.00, which the wallet has already debited as `d3`.
          payload:
            v: 1
            id: e3
            type: bet_placed
            pit: main
            at: "2026-03-01T20:00:03Z"
            round: r1
            operator: acme
            player: ann
            bet: ante
            amount: 1000
            currency: USD
            debit: d3
            seat: 1
        - name: forwardedClose
          summary: A close that was first published to partition 2, at offset 41.
          headers:
            roundproof-origin: "2:41:1772395211004"
          payload:
            v: 1
            id: e11
            type: round_closed
            pit: main
            at: "2026-03-01T20:00:11Z"
            round: r1
        - name: firstControls
          summary: Signed by its two officers, and by the root that is named as its `origin`.
          payload:
            v: 2
            id: e2
            type: controls_published
            pit: vip
            at: "2026-03-01T20:00:02Z"
            controls:
              officers:
                - key: kim+ea76af4f+AVZjmZGI0bz1XcDz/4eLgBhAGCPjJHRXEyNj0d5mOp+o
                  may: [controls_published, hold_resolved]
                - key: lee+79739e02+AaSuzN+8eNgjwUSc6nGc/DGs853OPvyZBCK37VvfOIdk
                  may: [controls_published, hold_resolved]
              progressive_open: true
              table_keys:
                T1: [table-1+497ad0cc+AQ2zGmQ2B3J76JolJMJlMgqmsG/8K93Ph1ERWo9VG3Fh]
              hold_from: {USD: 2000}
            reason: test
            requested_by: kim
            approved_by: lee
            under: 0
            origin: casino.example/live
            signatures:
              - key: kim+ea76af4f+AVZjmZGI0bz1XcDz/4eLgBhAGCPjJHRXEyNj0d5mOp+o
                sig: wiz8Bs8F+WmpQ8fPq3qoHW5n5xMSi/FDIm5NpWPclwSTLaQbn89iPbhJcEQkcMf5JVJ77Rly47O6gxr0CIa0Dg==
              - key: lee+79739e02+AaSuzN+8eNgjwUSc6nGc/DGs853OPvyZBCK37VvfOIdk
                sig: K04CGhE3fi6brbzI6ZY7WdqbSBkP3BsjXztFArNl7ugFOEYiIzbms4CYRQCxcARZILIAOMuMxcMRnEI4pLkqBg==
              - key: casino.example/live+4442c3b7+AdYgEzdkl8sd3AM83OEiao6NF/QTxWZlV6akoQxHdqKQ
                sig: 4GkyaSsvogqmjKj7u9tmQljJPUwowN9LrPd+eQKtL7rIoIgbfihP3omp1L5BdJeP+sRVBQtAw6hnbxluR2ufAw==
        - name: signedClose
          summary: The device of table T1 vouches for the round's cards.
          payload:
            v: 2
            id: e12
            type: round_closed
            pit: vip
            at: "2026-03-01T20:00:12Z"
            deals:
              - {to: seat, seat: 1, cards: [Ah, Ad]}
              - {to: flop, cards: [2c, 7d, 9h]}
              - {to: turn, cards: [Js]}
              - {to: river, cards: [4c]}
              - {to: dealer, cards: [Kc, 3d]}
            round: r1
            origin: casino.example/live
            signatures:
              - key: table-1+497ad0cc+AQ2zGmQ2B3J76JolJMJlMgqmsG/8K93Ph1ERWo9VG3Fh
                sig: q+QajxCKRHFf4TwXpLVFR6DAObHZvrrsChHpYiIMsIBzRTFoHqJNy+xkDywbFt0nWZqBSu0WnLrdpMjXTaXECA==
        - name: holdResolved
          summary: Two officers release the winnings of that round.
          payload:
            v: 2
            id: e13
            type: hold_resolved
            pit: vip
            at: "2026-03-01T20:00:13Z"
            round: r1
            operator: acme
            player: ann
            hold: 5e173e99-5763-511c-b588-aee589f53667
            action: release
            amount: 2000
            reason: test
            requested_by: kim
            approved_by: lee
            under: 1
            origin: casino.example/live
            signatures:
              - key: kim+ea76af4f+AVZjmZGI0bz1XcDz/4eLgBhAGCPjJHRXEyNj0d5mOp+o
                sig: hW88jCZNsbLqLRqQ1Oak//pggbq3b0L0QlvfmvZL5Qy3/A2leRZDtrVvD65qw3BoWZrfd6rxS76C+xDUwW/RCw==
              - key: lee+79739e02+AaSuzN+8eNgjwUSc6nGc/DGs853OPvyZBCK37VvfOIdk
                sig: +lhU8P58SVJxF6PeJcWeeQXU37mFOXhmMUUYFLaDBKLb7sCZINVBr1AtbvcbgipwP3m6kOBfgJ3AqZDRiVRSAA==

    entry:
      title: Ledger entry
      summary: "`seq` counts from 1 with no gaps, per pit."
      description: >-
        After a pit's first controls, an `event` entry has `controls`, the `seq` of those that
        judged it. Its `code` may then also be `not_authorised`, `unknown_table`,
        `unknown_operator`, `not_held` or `cards_differ`.
      headers:
        type: object
        properties:
          roundproof-landed:
            type: string
            pattern: ^[0-9]+$
            description: On a `forward` entry, the offset at which the forwarded copy landed.
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema: {$ref: json/entry.schema.json}
      bindings:
        kafka:
          bindingVersion: 0.5.0
          key:
            type: string
            pattern: ^([A-Za-z0-9._-]{1,64}|stray:[0-9]+)$
            description: >-
              The pit's name, or `stray:N` for partition N's own ledger of the records that it
              forwarded or could give to no pit.
      examples:
        - name: acceptedClose
          summary: The verdict on a close. The two entries that it caused come next.
          payload:
            v: 1
            pit: main
            seq: 13
            kind: event
            engine: 1
            round: r1
            prev: 12
            prev_table: 12
            rules: 2
            type: round_closed
            id: e11
            verdict: accepted
            code: null
            caused: 2
            partition: 3
            offset: 10
            arrived_ms: 1772395211004
            text: '{"v":1,"id":"e11","type":"round_closed","pit":"main","at":"2026-03-01T20:00:11Z","round":"r1"}'
            hash: 035264ad72f0faaa964938ea0b638c3f63e1fa943e9812edc8dc53d625f97724
        - name: notAuthorised
          summary: Under controls, two typed names move no money.
          payload:
            v: 1
            pit: vip
            seq: 33
            kind: event
            engine: 2
            round: r2
            prev: 32
            prev_table: 29
            prev_player: 32
            rules: 2
            controls: 4
            type: player_adjusted
            id: e25
            verdict: refused
            code: not_authorised
            caused: 0
            text: '{"v":1,"id":"e25","type":"player_adjusted","pit":"vip","at":"2026-03-01T20:00:25Z","round":"r2","amount":50000000,"operator":"acme","player":"ann","currency":"USD","reason":"test","requested_by":"kim","approved_by":"lee"}'
            hash: 862ad8e3534997600cad6fb51ecc371920fe92cfa5ba5bf58f6a662386c50541

    instruction:
      title: Wallet instruction
      summary: Add `amount` to the player's balance, once per `id`, whatever the `kind`.
      description: >-
        A negative amount is applied or booked as debt, never skipped. `seq` counts from 1 with no
        gaps, per pit and operator. Under controls, every instruction also has `withheld` and
        `hold`. What is withheld is left out of `amount`, until a `release` pays it or a `forfeit`
        ends the wait without paying.
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema: {$ref: json/instruction.schema.json}
      bindings:
        kafka:
          bindingVersion: 0.5.0
          key: *pit
      examples:
        - name: settlement
          summary: A win with a pair. The ante pushes and the flop bet pays 1:1.
          payload:
            v: 1
            id: 08ea0e88-1078-5ac0-8981-51ed9c43f678
            seq: 1
            kind: settlement
            pit: main
            table: T1
            round: r1
            operator: acme
            player: ann
            currency: USD
            revision: 1
            amount: 5000
            staked: 3000
            returned: 5000
            lines:
              - {bet: ante, debit: d3, stake: 1000, returned: 1000, outcome: push}
              - {bet: flop, debit: d6, stake: 2000, returned: 4000, outcome: win}
            reason: null
            at: "2026-03-01T20:00:11.000000Z"
        - name: heldSettlement
          summary: The same win under controls. The stakes are paid, and the winnings wait.
          payload:
            v: 1
            id: 5e173e99-5763-511c-b588-aee589f53667
            seq: 1
            kind: settlement
            pit: vip
            table: T1
            round: r1
            operator: acme
            player: ann
            currency: USD
            revision: 1
            amount: 3000
            staked: 3000
            returned: 5000
            lines:
              - {bet: ante, debit: vip-d4, stake: 1000, returned: 1000, outcome: push}
              - {bet: flop, debit: vip-d7, stake: 2000, returned: 4000, outcome: win}
            reason: null
            at: "2026-03-01T20:00:12.000000Z"
            withheld: 2000
            hold: 5e173e99-5763-511c-b588-aee589f53667
        - name: release
          summary: Those winnings are paid.
          payload:
            v: 1
            id: 5986975f-6080-5b09-9ba2-c6f409b0a09c
            seq: 2
            kind: release
            pit: vip
            table: T1
            round: r1
            operator: acme
            player: ann
            currency: USD
            revision: 0
            amount: 2000
            staked: 0
            returned: 0
            lines: []
            reason: test
            at: "2026-03-01T20:00:13.000000Z"
            withheld: 0
            hold: 5e173e99-5763-511c-b588-aee589f53667
        - name: forfeit
          summary: The winnings of a later round will not be paid. No money moves.
          payload:
            v: 1
            id: 43ccec01-e272-58d6-a441-de60588e9b90
            seq: 4
            kind: forfeit
            pit: vip
            table: T1
            round: r2
            operator: acme
            player: ann
            currency: USD
            revision: 0
            amount: 0
            staked: 0
            returned: 0
            lines: []
            reason: test
            at: "2026-03-01T20:00:24.000000Z"
            withheld: 2000
            hold: b124c718-dfaa-518b-abfd-17419a493c3f

    meter:
      title: Jackpot meter
      summary: The five figures are decimal strings in minor units, exact to four places.
      headers:
        type: object
        properties:
          roundproof-sweep:
            enum: [first, last]
            description: >-
              Workers repeat all of a partition's meters now and then, and mark the first and the
              last of them. A reader needs nothing from before the latest such sweep.
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema: {$ref: json/meter.schema.json}
      bindings:
        kafka:
          bindingVersion: 0.5.0
          key: *pit
      examples:
        - name: seeded
          summary: A meter of USD 10,000.00, seeded by the house.
          payload:
            v: 1
            pit: main
            seq: 15
            currency: USD
            decimals: 2
            open_rounds: 0
            meter: "1000000.0000"
            reserve: "0.0000"
            contributed: "0.0000"
            house: "1000000.0000"
            awarded: "0.0000"
