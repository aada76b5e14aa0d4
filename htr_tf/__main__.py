"""Where the `htr-tf` command begins."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["read"]:  # a worker loads its libraries while the command line loads its own
        from htr_tf.paging.workers import start_ahead

        start_ahead("htr_tf.pipeline")
    from htr_tf import cli

    cli.main()


if __name__ == "__main__":
    main()
