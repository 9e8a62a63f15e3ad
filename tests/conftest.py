import os

# A fault in our own code must fail a test, not pass as "not followed".
os.environ["TENSORCLI_DEBUG"] = "1"
