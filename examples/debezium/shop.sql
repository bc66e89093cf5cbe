-- The source tables. An address has a key of its own, and may move from one customer to another.
CREATE SCHEMA shop;
CREATE TABLE shop.customer (
    customer_id int PRIMARY KEY,
    name text NOT NULL,
    status text DEFAULT 'new',
    credit numeric(10,2),
    updated_at timestamptz NOT NULL
);
CREATE TABLE shop.address (
    address_id int PRIMARY KEY,
    customer_id int UNIQUE,
    city text,
    notes text,
    updated_at timestamptz NOT NULL
);
INSERT INTO shop.customer VALUES (1, 'Acme Bikes', 'active', 1000, '2024-01-10Z'), (2, 'Blue Cafe', 'active', 500, '2024-02-01Z');
INSERT INTO shop.address VALUES (10, 1, 'Ghent', NULL, '2024-01-10Z');
