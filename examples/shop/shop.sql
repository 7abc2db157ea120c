CREATE TABLE orders (
  id       INTEGER PRIMARY KEY,
  customer TEXT NOT NULL,
  email    TEXT NOT NULL,
  status   TEXT NOT NULL,
  total    DECIMAL(10,2) NOT NULL,
  placed   DATE NOT NULL
);

CREATE TABLE refunds (
  order_id INTEGER NOT NULL REFERENCES orders,
  amount   DECIMAL(10,2) NOT NULL
);

INSERT INTO orders VALUES
  (1041, 'Ada Byron',    'ada@example.com',  'delivered', 42.00,  '2026-03-02'),
  (1042, '李雷',          'lei@example.com',  'shipped',   19.90,  '2026-03-09'),
  (1043, 'Анна Петрова', 'anna@example.com', 'paid',      105.50, '2026-03-11'),
  (1044, '李雷',          'lei@example.com',  'paid',      7.25,   '2026-03-12');
