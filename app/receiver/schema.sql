-- Stands for your own orders. Amounts are in minor units, as in events.
CREATE TABLE orders (
  reference VARCHAR(255) PRIMARY KEY,
  amount    BIGINT NOT NULL,
  currency  CHAR(3) NOT NULL
);

-- One row for each payment that pays an order in full.
CREATE TABLE credits (
  payment   VARCHAR(64) PRIMARY KEY,
  reference VARCHAR(255) NOT NULL,
  amount    BIGINT NOT NULL
);

-- Every event handled, those that matched no order included.
CREATE TABLE pokea_events (
  id   VARCHAR(64) PRIMARY KEY,
  body TEXT NOT NULL
);
