"""The words by which housekeeping columns are named, and how a name is searched for them."""

from collections.abc import Set
from itertools import pairwise

from fewtab.reading.vocabulary import words


def _phrases(text: str) -> frozenset[str]:
    return frozenset(phrase.replace("_", " ") for phrase in text.split())


PAST_TOTAL = _phrases(
    "yesterday eyesterday last_day last_week last_month last_year previous_day previous_month"
)
# At the end of a name, these mean a meter even if it stood still.
STANDING_METER = _phrases(
    "wh kwh mwh gwh odometer mileage uptime up_time runtime run_time hours etotal e_total total_energy "
    "energy_total total_yield yield_total daily_yield daily_energy today etoday eday e_day"
)
METER = (
    PAST_TOTAL
    | STANDING_METER
    | _phrases(
        "daily weekly monthly yearly annual day week month year kvarh kvah energy "
        "yield consumed consumption production generation tot total totalizer totaliser cum cumulative "
        "accum accumulated lifetime meter counter sum hrs starts cycles pulses "
        "record seq fcnt nsm midnight last_seen betriebsstunden"
    )
)
CALENDAR = {  # with the largest value of each
    _phrases("year yr yy yyyy jahr"): 2200,
    _phrases("quarter"): 4,
    _phrases("month mon mo mnth monat month_of_year month_name"): 12,
    _phrases("week week_of_year weekofyear week_number iso_week"): 53,
    _phrases("day dd day_of_month day_of_year dayofyear doy yday mday julian_day"): 366,
    _phrases("weekday week_day day_of_week dayofweek dow wday day_name"): 7,
    _phrases("weekend is_weekend holiday is_holiday workingday working_day"): 1,
    _phrases("hour hh hour_of_day stunde"): 24,
    _phrases("minute second minute_of_hour"): 60,
}
SHORT_CALENDAR = _phrases("hr min mm sec ss")  # also a heart rate, a minimum or a length
BATTERY = _phrases("battery batterie batt bat vbat vbatt battv batv")
VOLTAGE = _phrases("voltage volts volt v mv voltage_v voltage_mv vcc vdd")
CHARGE = _phrases("level percent percentage pct")
GAUGE = BATTERY | VOLTAGE | CHARGE | _phrases("remaining low ok state status min avg")
LINK = _phrases(
    "rssi lqi rsrp rsrq wifi wi_fi linkquality link_quality link_count signal_quality signal_strength "
    "signal_dbm"
)
BESIDE_LINK = _phrases("snr sinr snr_db signal spreading_factor")
MEASURED = _phrases("temp temperature humidity pressure current power")
NEVER_SUMMED = _phrases("temp temperature humidity pressure level speed rate")  # at the end of a name
VERSION = _phrases("version firmware")


def has(name: str, phrases: Set[str]) -> bool:
    own = words(name).split()
    return not (phrases.isdisjoint(own) and phrases.isdisjoint(map(" ".join, pairwise(own))))


def ends_with(name: str, phrases: Set[str]) -> bool:
    """A number may follow, as in 'Run hours 2'."""
    own = [word for word in words(name).split() if not word.isdigit()]
    return any(" ".join(own[start:]) in phrases for start in range(len(own)))


def is_just(name: str, phrases: Set[str]) -> bool:
    """Less its groups: 'time.hour' is just 'hour', and 'engine hour' is not."""
    return words(name.rpartition(".")[2]) in phrases or words(name) in phrases
