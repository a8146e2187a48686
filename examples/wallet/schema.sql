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
