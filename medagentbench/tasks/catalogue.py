"""The list of families."""

from collections.abc import Mapping
from typing import Any

from medagentbench.tasks.authoring.family import Family
from medagentbench.tasks.builtin import (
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
from medagentbench.tasks.extended import (
    allergy_check,
    clot_prophylaxis,
    duplicate_order,
    follow_up_imaging,
    heart_rate_response,
    kidney_dose,
    long_qt,
    naloxone_cover,
    thyroid_dose,
    urinary_catheter,
    vaccine_due,
    which_patient,
)

CORE: tuple[Family[Any], ...] = (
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
EXTENDED: tuple[Family[Any], ...] = (
    follow_up_imaging.FollowUpImaging(),
    clot_prophylaxis.ClotProphylaxis(),
    heart_rate_response.HeartRateResponse(),
    urinary_catheter.UrinaryCatheter(),
    thyroid_dose.ThyroidDose(),
    long_qt.LongQt(),
    naloxone_cover.NaloxoneCover(),
    vaccine_due.VaccineDue(),
    allergy_check.AllergyCheck(),
    kidney_dose.KidneyDose(),
    duplicate_order.DuplicateOrder(),
    which_patient.WhichPatient(),
)
Families = Mapping[str, Family[Any]]
FAMILIES: Families = {family.name: family for family in (*CORE, *EXTENDED)}
