-- A history as ibwatchd wrote it with schema 1. Never edit it; add the next.
PRAGMA application_id = 1229084488;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE events ( time INTEGER NOT NULL, type TEXT NOT NULL, record TEXT NOT NULL);
INSERT INTO "events" VALUES(1798241418135,'errors','{"type":"errors","seq":3,"time":1798241418.135,"interval":0.047,"port":{"guid":"0x0002c90300a00001","name":"leaf1","num":2},"peer":{"guid":"0x0002c90300b00020","name":"cn002 mlx5_0","num":1},"delta":{"PortRcvErrors":4200},"flags":[],"run":"f9fe563d"}');
CREATE TABLE extent (run TEXT NOT NULL, seq INTEGER NOT NULL, begin_time INTEGER NOT NULL, end_time INTEGER NOT NULL);
INSERT INTO "extent" VALUES('f9fe563d',4,1798241417777,1798241418155);
CREATE INDEX events_by_time ON events (time);
COMMIT;
