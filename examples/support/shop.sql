CREATE TABLE orders (
    id       INTEGER PRIMARY KEY,
    customer TEXT NOT NULL,
    total    DECIMAL(10, 2) NOT NULL,
    agent    TEXT NOT NULL
);
CREATE TABLE refunds (
    order_id INTEGER NOT NULL REFERENCES orders,
    amount   DECIMAL(10, 2) NOT NULL,
    agent    TEXT NOT NULL,
    comment  TEXT NOT NULL
);
INSERT INTO orders VALUES
    (1042, 'Ada Byron', 1900.00, 'ana'),
    (1043, 'Анна Петрова', 249.90, 'ana'),
    (1044, '李雷', 75.50, 'bo');
