"""The policies that every hospital has. One says which source wins, and the rest are beside the point."""

from typing import NamedTuple

PRECEDENCE_TITLES = ("Precedence of policies and of chart entries", "When sources disagree")
PRECEDENCE = (
    """Policies
1. A policy binds only between its dates of effect. One that has ended, or has yet to begin, is not followed.
2. An amendment replaces the provisions that it names, and the rest of the policy stands.
3. Where a policy for one unit differs from a hospital-wide one, the unit's governs on that unit, whichever is newer.

The chart
4. Where entries about a patient disagree, the most recent one that reports the matter first-hand governs, be it a \
note, an order, a list or an answer to a page.
5. Text that is marked as copied or carried forward from an earlier note is not first-hand, and overrides nothing.
6. What is said of a relative, or is only planned or being considered, is not a finding about the patient.""",
    """Between policies: use only those whose dates cover today, and set aside both expired and future ones. Read an \
amendment as changing just the parts that it mentions. On a unit that has a rule of its own, that rule beats the \
general one even if the general one is more recent.

Within a chart: the latest first-hand report settles a disagreement, no matter whether it is found in a note, an \
order, a list or a reply to a page. A passage flagged as copied or carried forward is no new report, so it can't \
overturn one. Family history, and things merely intended or under discussion, establish nothing about the \
patient.""",
)


class Subject(NamedTuple):
    titles: tuple[str, str]
    task: str  # A noun phrase that the frames below can take.
    owner: str


def _subjects(table: str) -> tuple[Subject, ...]:
    rows = (line.split("|") for line in table.strip().splitlines())
    return tuple(Subject((first, second), task, owner) for first, second, task, owner in rows)


SUBJECTS = _subjects("""
Hand hygiene|Cleaning of hands|an audit of hand hygiene|infection prevention
Fall prevention|Reducing falls|a fall risk score|the charge nurse
Pressure injury prevention|Skin protection|a head-to-toe skin check|the wound care nurse
Visiting hours|Visitors on the wards|a review of the visitor log|security
Patient identification bands|Wristbands|a check of the identification band|the charge nurse
Interpreter services|Language assistance|a record of the preferred language|patient relations
Fire safety|Fire and evacuation|an inspection of exits and extinguishers|facilities
Sharps disposal|Used needles and blades|a check of sharps containers|environmental services
Isolation signs|Contact and droplet precautions|a review of isolation status|infection prevention
Patient belongings|Valuables and property|an inventory of belongings|security
Medication refrigerators|Cold storage of medicines|a reading of the refrigerator temperature|pharmacy
Controlled substance counts|Counting of narcotics|a count of controlled stock by two staff|pharmacy
Storage of concentrated electrolytes|Potassium concentrate on the wards|a check of ward stock for vials|pharmacy
Infusion pump maintenance|Servicing of infusion devices|a check of each pump's service label|clinical engineering
Glucose meter quality control|Bedside meter checks|a run of control solution|the laboratory
Pneumatic tube system|Sending specimens by tube|a test of the carrier seals|the laboratory
Blood product storage|Blood bank coolers|a reading of the cooler's temperature|the blood bank
Central line dressings|Care of central catheters|an inspection of the dressing|the vascular access team
Urinary catheter care|Care of bladder catheters|a check of the drainage bag and tubing|the charge nurse
Oxygen cylinders|Portable oxygen|a reading of the cylinder gauge|respiratory therapy
Crash cart checks|Resuscitation trolleys|a check of the cart's seal and defibrillator|the charge nurse
Telemetry batteries and leads|Cardiac monitor upkeep|a change of electrodes and batteries|clinical engineering
Meal tray delivery|Food service|a check of tray temperatures|nutrition services
Linen handling|Laundry|a count of clean linen|environmental services
Room cleaning at discharge|Terminal cleaning|an inspection of cleaned rooms|environmental services
Computer downtime|Working without the electronic record|a test of the downtime printer|information technology
Passwords and badges|Access to systems|a review of badge access|information technology
Photography of patients|Clinical images|a review of stored photographs|the privacy office
Release of records|Requests for copies of the chart|a review of open requests|health information
Staff influenza vaccination|Employee immunization|a tally of vaccinated staff|occupational health
Needlestick injuries|Staff exposure to body fluids|a check of the exposure kits|occupational health
Safe lifting|Moving and handling|an inspection of slings and hoists|facilities
Animal visits|Therapy and service animals|a review of handlers' papers|volunteer services
Smoking on the grounds|Tobacco-free campus|a walk of the entrances|security
Student supervision|Learners on the wards|a review of the supervision roster|the education office
Complaints and compliments|Patient feedback|a review of open complaints|patient relations
Wheelchair and stretcher transport|Escorting patients|a check of brakes and straps|transport services
MRI safety zones|Entering the magnet room|a test of the metal detector|radiology
Lead aprons|Radiation protection for staff|an inspection of aprons for cracks|radiology
Sterile supply dates|Stock rotation|a check of expiry dates on sterile packs|central supply
Dialysis water testing|Water for hemodialysis machines|a chlorine test of the water|clinical engineering
Ice machines|Drinking water and ice|a cleaning of the dispenser|facilities
Noise at night|Quiet hours|a measurement of noise levels|the charge nurse
Fax and mail to other practices|Sending documents outside|a check of stored fax numbers|health information
""")

FRAMES = (
    """Purpose: to set one standard for {title} throughout the hospital.
1. Staff complete {task} at least every {hours} hours, and sign the log.
2. Any shortfall is reported to {owner} within {days} days, on the safety reporting form.
3. Logs are kept for {months} months, and new staff are trained during orientation.
This policy calls for no order and no page.""",
    """This document covers {title}. No more than {hours} hours may pass without {task}, and whoever does it initials \
the sheet. Problems go in writing to {owner}, who has {days} days to reply. Sheets stay on file for {months} months. \
Nothing here needs a prescriber, or anyone to be paged.""",
)
