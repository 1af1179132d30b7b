-- A journal as release 0.1 wrote it. Never edit this: every later release must open it.
PRAGMA application_id = 1279870039;
PRAGMA user_version = 1;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    boot TEXT NOT NULL,
    seq INTEGER NOT NULL,
    delivered INTEGER NOT NULL DEFAULT 0,
    alert TEXT NOT NULL,
    UNIQUE (boot, seq)
);
INSERT INTO alerts VALUES (1, '5f0c1a9e77b2', 1, 1, '{"type":"alert","t":7.0,"kind":"microsleep","phase":"start","evidence":{"shut_s":1.0},"speed_kmh":92.6,"utc":"2027-01-02T08:15:30Z","position":[51.5,-0.125],"device":"cab7","boot":"5f0c1a9e77b2","seq":1,"source":"camera","system_time":"2027-01-02T08:15:30.412+00:00","kernel_boot":"0a1b","uptime":31.5}');
INSERT INTO alerts VALUES (2, '5f0c1a9e77b2', 2, 0, '{"type":"alert","t":7.6,"kind":"microsleep","phase":"end","duration":1.6,"device":"cab7","boot":"5f0c1a9e77b2","seq":2,"source":"camera","system_time":"2027-01-02T08:15:31.012+00:00","kernel_boot":"0a1b","uptime":32.1}');
