"""The columns of a monitor's output `findings`, which has a row for each of the machine's columns."""

TROUBLE = 0  # the log-odds that something is wrong with the sensor, less the bundle's threshold
URGENT = 1  # if so, the log-odds that it is an alarm and not only drift
SIZE = 2  # log(1 + the fault's size, in the sensor's unexplained spreads)
AGE = 3  # log(the readings since it began)
FIRST_CAUSE = 4  # from here on, a logit for each cause
CAUSES = ("shift", "broken relation", "spike or noise", "stuck", "slow drift", "changed cycle")
