-- Amounts are minor units. One signed figure is both balance and debt, so credits repay debt first.
CREATE TABLE IF NOT EXISTS accounts (
    operator text,
    player   text,
    currency text,
    net      bigint NOT NULL DEFAULT 0,
    balance  bigint GENERATED ALWAYS AS (greatest(net, 0)) STORED,
    debt     bigint GENERATED ALWAYS AS (greatest(-net, 0)) STORED,
    PRIMARY KEY (operator, player, currency)
);

-- The primary key is what makes each movement happen once.
CREATE TABLE IF NOT EXISTS movements (
    kind     text CHECK (kind IN ('deposit', 'debit', 'rollback', 'instruction')),
    id       text,
    operator text,
    player   text NOT NULL,
    currency text NOT NULL,
    amount   bigint NOT NULL,
    at       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (kind, id, operator),
    FOREIGN KEY (operator, player, currency) REFERENCES accounts
);

CREATE INDEX IF NOT EXISTS movements_of_a_player ON movements (operator, player);

-- The bets that each debit pays for, where the game server named them.
CREATE TABLE IF NOT EXISTS stakes (
    debit    text,
    operator text,
    bet      text,
    pit      text NOT NULL,
    round    text NOT NULL,
    stake    bigint NOT NULL,
    PRIMARY KEY (debit, operator, bet)
);

-- What each instruction said, to tell a repeat from a conflict. The movements of an earlier version
-- of this wallet have no row here. The content is text, because jsonb cannot hold every string.
CREATE TABLE IF NOT EXISTS instructions (
    id       text,
    operator text,
    pit      text NOT NULL,
    seq      bigint NOT NULL,
    content  text NOT NULL,
    PRIMARY KEY (id, operator),
    UNIQUE (pit, operator, seq)
);

-- Instructions that were applied, then lost in a restore of the ledger. An id may be here twice.
CREATE TABLE IF NOT EXISTS taken_back (
    id       text NOT NULL,
    operator text NOT NULL,
    player   text NOT NULL,
    currency text NOT NULL,
    amount   bigint NOT NULL,
    paid_at  timestamptz NOT NULL,
    taken_at timestamptz NOT NULL DEFAULT now(),
    pit      text NOT NULL,
    seq      bigint,
    content  text
);

-- The first seq that was taken back, until it comes again.
CREATE TABLE IF NOT EXISTS awaited (
    pit      text,
    operator text,
    seq      bigint NOT NULL,
    PRIMARY KEY (pit, operator)
);

-- The fields of roundproof.WalletPosition, in its order.
CREATE TABLE IF NOT EXISTS positions (
    pit           text,
    operator      text,
    seq           bigint NOT NULL,
    partition     integer NOT NULL,
    "offset"      bigint NOT NULL,
    all_operators boolean NOT NULL,
    PRIMARY KEY (pit, operator)
);
