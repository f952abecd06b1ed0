# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the samples for --notify tell of a finding, and to whom."""
import email
import email.policy
import http.server
import json
import os
import re
import socketserver
import threading

import pytest

from harness.process import SOURCE, wait_for

LOCATION = "Rack <!here> `4` $(id)"
NAME = "<!channel> $(id) `id` ü\r\nBcc: x"


def serve(cleanup, handler):
    server = cleanup.enter_context(
        socketserver.TCPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    cleanup.callback(server.shutdown)
    return "127.0.0.1:%d" % server.server_address[1]


@pytest.fixture
def notify(new_daemon, story, t, home):
    """Runs a sample on a host's cable, a leaf's last uplink and a switch."""
    def run(sample, **settings):
        (home / "plan.csv").write_text(
            "StartDevice,StartPort,EndDevice,EndPort,StartLocation,EndLocation"
            f"\nleaf1,2,cn002,1,{LOCATION},Rack 5 U12\n")
        t.leaf2.name = NAME
        story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
        story.unlink(t.leaf1[11], 0)
        story.errors(t.leaf1[12], 0, SymbolErrorCounter=5000)
        story.unlink(t.leaf2, 0)
        new_daemon("--notify", SOURCE / "conf/notify" / sample,
                   "--plan", home / "plan.csv",
                   env=dict(os.environ, **settings))
    return run


def entry(text, heading):
    """The rest of a finding, after the start of its heading."""
    found = re.search(re.escape(heading) + r".*\n((?:  .*\n)+)", text)
    assert found, text
    return found[1]


def check_text(text, name, location):
    own = entry(text, f"opened critical physical: leaf1 port 2 (in {location})"
                " to cn002 mlx5_0 port 1 (in Rack 5 U12)")
    assert "but its host loses a rail; first drain cn002.\n" in own
    assert "Reseat" in own
    assert ("  Not safe to pull: it cuts off hosts or the subnet manager, "
            "or no master can route around it; "
            "first drain cn001, cn002, cn003.\n"
            ) in entry(text, "leaf1 port 12 to core1 port 4")
    assert "to pull" not in entry(text, f"switch_down: {name}")
    assert "port 0" not in text


def test_a_mail_to_several_people(notify, cleanup):
    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                recipients.extend(re.findall(r"RCPT TO:<(.*)>", line.decode()))
                if line.startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"250 ok\r\n")
    mails, recipients = [], []
    notify("ibwatch-mail", IBWATCH_SMTP="smtp://" + serve(cleanup, Smtp),
           IBWATCH_MAIL_TO="a@example.org, b@example.org;c@example.org")
    mail = email.message_from_bytes(wait_for(lambda: mails)[0],
                                    policy=email.policy.default)
    assert recipients == ["a@example.org", "b@example.org", "c@example.org"]
    assert (mail["To"], mail["Bcc"]) == (", ".join(recipients), None)
    assert mail["Subject"] == "ibwatch: 4 opened"
    check_text(mail.get_content().replace("\r\n", "\n"),
               "<!channel> $(id) `id` ü", LOCATION)


def test_a_post_to_a_chat_that_fails_once(notify, cleanup):
    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(
                self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if len(posts) > 1 else 500)
            self.end_headers()
    posts = []
    notify("ibwatch-webhook", no_proxy="127.0.0.1",
           IBWATCH_WEBHOOK="http://" + serve(cleanup, Hook))
    wait_for(lambda: len(posts) == 2)
    assert posts[0] == posts[1]
    check_text(posts[0]["text"], "&lt;!channel&gt; $(id) 'id' ü",
               "Rack &lt;!here&gt; '4' $(id)")
