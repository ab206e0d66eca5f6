-- Load a shop's tables, index them, report on them and change them. Every result has a total order.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, kind TEXT, description TEXT, price REAL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, product INTEGER, quantity INTEGER, placed TEXT, status TEXT);
.import --csv customers.csv customers
.import --csv products.csv products
.import --csv orders.csv orders
CREATE INDEX orders_by_customer ON orders (customer, placed);
CREATE INDEX orders_by_product ON orders (product);
ANALYZE;

CREATE VIEW sales AS
SELECT orders.*, kind, quantity * price AS amount FROM orders JOIN products ON products.id = product WHERE status = 'delivered';

SELECT strftime('%Y-%m', placed) AS month, kind, count(*), round(sum(amount), 2) FROM sales GROUP BY month, kind ORDER BY month, kind;

SELECT city, count(DISTINCT customer), round(avg(amount), 2)
FROM sales JOIN customers ON customers.id = customer GROUP BY city ORDER BY city;

WITH spent AS (SELECT customer, sum(amount) AS total FROM sales GROUP BY customer),
     ranked AS (SELECT city, name, total, row_number() OVER (PARTITION BY city ORDER BY total DESC, id) AS place
                FROM spent JOIN customers ON id = customer)
SELECT city, place, name, round(total, 2) FROM ranked WHERE place <= 3 ORDER BY city, place;

SELECT date(placed) AS day, round(avg(sum(amount)) OVER (ORDER BY date(placed) ROWS 6 PRECEDING), 2) FROM sales GROUP BY day ORDER BY day;

SELECT id, name FROM customers
WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = customers.id AND placed >= '2023-07') ORDER BY id;

SELECT kind, count(*) FROM orders JOIN products ON products.id = product
WHERE status = 'returned' AND description LIKE '%te%' GROUP BY kind ORDER BY kind;

CREATE TABLE changes (id INTEGER PRIMARY KEY, entry TEXT);
CREATE TRIGGER note AFTER UPDATE ON orders BEGIN
  INSERT INTO changes (entry) VALUES (json_object('order', old.id, 'from', old.status, 'to', new.status));
END;
BEGIN;
UPDATE orders SET status = 'archived' WHERE placed < '2022-07' AND status <> 'cancelled';
DELETE FROM orders WHERE status = 'cancelled';
UPDATE products SET price = round(price * 1.05, 2) WHERE id IN (SELECT product FROM orders GROUP BY product HAVING count(*) > 50);
COMMIT;

SELECT json_extract(entry, '$.from') AS was, count(*) FROM changes GROUP BY was ORDER BY was;
SELECT count(*), round(sum(amount), 2) FROM sales;
PRAGMA integrity_check;
