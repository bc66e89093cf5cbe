CREATE TABLE dw.sales (
    sale_id int PRIMARY KEY,
    buyer_id bigint,
    sold_at timestamptz NOT NULL,
    amount numeric(10,2) NOT NULL,
    customer_sk bigint REFERENCES dw.customer (customer_sk)
);
CREATE INDEX ON dw.sales (buyer_id);
CREATE INDEX ON dw.sales (sale_id) WHERE customer_sk IS NULL;
INSERT INTO dw.sales VALUES (1, 1, '2024-03-01Z', 120), (2, 1, '2024-07-01Z', 80), (3, 2, '2024-07-01Z', 15), (4, 9, '2024-07-01Z', 40);
