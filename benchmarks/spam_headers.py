"""The mail scanner beside the standard library, on crafted headers.

    python benchmarks/spam_headers.py

Each reader gets the subject, the sender and the content type of a message with one long field.
"""

import email
import email.header
import email.policy
import email.utils
import time

from nofluke.spam import parse_message

# The start of a field, and a piece that is repeated to fill it.
CRAFTED = [
    (b"Subject: ", b"a "),
    (b"Subject: ", b"=?a?q?b"),
    (b"From: ", b"a,"),
    (b"From: ", b"("),
    (b'Content-Type: a/b; a="', b";"),
]


def default_policy(raw):
    message = email.message_from_bytes(raw, policy=email.policy.default)
    return message["subject"], message["from"], message["content-type"]


def compat32(raw):
    message = email.message_from_bytes(raw, policy=email.policy.compat32)
    subject = email.header.decode_header(message.get("subject", ""))
    return subject, email.utils.parseaddr(message.get("from", "")), message.get_params()


def cpu_seconds(read, raw, runs=1):
    start = time.process_time()
    for _ in range(runs):
        read(raw)
    return (time.process_time() - start) / runs


def beside(read, raw, ours):
    try:
        seconds = cpu_seconds(read, raw)
    except RecursionError:
        return "RecursionError"
    return f"{seconds:.3f} s, {seconds / ours:,.0f} times"


def main():
    print("| Field | kB | nofluke | email.policy.default | compat32 |\n|---|---|---|---|---|")
    for start, piece in CRAFTED:
        for kilobytes in (30, 60):
            raw = start + piece * (1_000 * kilobytes // len(piece)) + b"\n\ntext"
            ours = cpu_seconds(parse_message, raw, runs=20)
            theirs = " | ".join(beside(read, raw, ours) for read in (default_policy, compat32))
            print(f"| `{(start + piece).decode()}...` | {kilobytes} | {ours:.4f} s | {theirs} |")


if __name__ == "__main__":
    main()
