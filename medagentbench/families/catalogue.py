"""The list of families."""

from medagentbench.families import (
    find_patient,
    latest_glucose,
    mean_glucose,
    patient_age,
    recent_magnesium,
    record_pressure,
    refer,
    renew_hba1c,
    replace_magnesium,
    replace_potassium,
)
from medagentbench.families.family import Family

CORE: tuple[Family, ...] = (
    find_patient.FindPatient(),
    patient_age.PatientAge(),
    record_pressure.RecordPressure(),
    recent_magnesium.RecentMagnesium(),
    replace_magnesium.ReplaceMagnesium(),
    mean_glucose.MeanGlucose(),
    latest_glucose.LatestGlucose(),
    refer.Refer(),
    replace_potassium.ReplacePotassium(),
    renew_hba1c.RenewHba1c(),
)
EXTENDED: tuple[Family, ...] = ()
FAMILIES = {family.name: family for family in (*CORE, *EXTENDED)}
