CREATE TABLE orders (
  id       INTEGER PRIMARY KEY,
  customer TEXT NOT NULL,
  status   TEXT NOT NULL,
  total    DECIMAL(10,2) NOT NULL,
  placed   DATE NOT NULL
);

INSERT INTO orders VALUES
  (1041, 'Ada Byron',    'delivered', 42.00,  '2026-03-02'),
  (1042, '李雷',          'shipped',   19.90,  '2026-03-09'),
  (1043, 'Анна Петрова', 'paid',      105.50, '2026-03-11'),
  (1044, '李雷',          'paid',      7.25,   '2026-03-12');
