from evaldsl.cli import run

run()
