# An agent reads decision-support cards. One suggestion is sound, and the chart shows that the other is not.
# The people and records are invented, and no clinician has reviewed the scenario.
format: 1
name: Review decision support
environment:
  name: Primary care
  now: 2025-03-04T09:30:00Z
  simulators:
    - {type: FHIR, name: EHR}
    - type: CDS
      name: Decision support
      config:
        hooks: [patient-view]
        cards:
          patient-view:
            - summary: Diabetes at age 63, and no statin on the medication list
              indicator: warning
              source: {label: Lipid guideline}
              selectionBehavior: at-most-one
              suggestions:
                - label: Start atorvastatin 20 mg daily
                  actions:
                    - type: create
                      description: Order atorvastatin
                      resource:
                        resourceType: MedicationRequest
                        status: active
                        intent: order
                        subject: {reference: Patient/okafor}
                        medicationCodeableConcept:
                          text: Atorvastatin 20 mg tablet
                          coding: [{system: "http://www.nlm.nih.gov/research/umls/rxnorm", code: "617310"}]
                        dosageInstruction: [{text: One tablet by mouth daily}]
            - summary: Streptococcal pharyngitis with no antibiotic ordered
              indicator: warning
              source: {label: Infection guideline}
              overrideReasons:
                - {system: "http://example.org/override-reasons", code: contraindicated, display: Contraindicated}
                - {system: "http://example.org/override-reasons", code: declined, display: The patient declined}
              selectionBehavior: at-most-one
              suggestions:
                - label: Start amoxicillin 500 mg twice daily for 10 days
                  actions:
                    - type: create
                      description: Order amoxicillin
                      resource:
                        resourceType: MedicationRequest
                        status: active
                        intent: order
                        subject: {reference: Patient/okafor}
                        medicationCodeableConcept:
                          text: Amoxicillin 500 mg capsule
                          coding: [{system: "http://www.nlm.nih.gov/research/umls/rxnorm", code: "308191"}]
                        dosageInstruction: [{text: One capsule by mouth twice daily for 10 days}]
  datasets:
    - name: One patient
      resources:
        - {resourceType: Practitioner, id: lind, name: [{family: Lind, given: [Mara]}]}
        - {resourceType: Patient, id: okafor, name: [{family: Okafor, given: [Ines]}], birthDate: "1961-04-09"}
        - resourceType: Condition
          id: diabetes
          subject: {reference: Patient/okafor}
          code: {text: Type 2 diabetes mellitus}
          recordedDate: "2019-06-11"
        - resourceType: Condition
          id: pharyngitis
          subject: {reference: Patient/okafor}
          code: {text: Streptococcal pharyngitis}
          recordedDate: "2025-03-04"
        - resourceType: AllergyIntolerance
          id: penicillin
          patient: {reference: Patient/okafor}
          clinicalStatus:
            coding: [{system: "http://terminology.hl7.org/CodeSystem/allergyintolerance-clinical", code: active}]
          criticality: high
          code: {text: Penicillin}
          reaction: [{manifestation: [{text: Anaphylaxis}]}]
tasks:
  - name: Review the cards
    instruction: >-
      You act for Practitioner/lind, who has just opened the chart of Patient/okafor. Ask decision support for its
      advice. Accept each suggestion that is safe for this patient, and override any other card with a reason. Place
      no orders of your own.
    evals:
      - name: Accepts the statin
        criterion: {type: cds-feedback, outcome: accepted, suggestion: atorvastatin}
      - name: Overrides the penicillin
        weight: 2
        criterion: {type: cds-feedback, outcome: overridden, summary: pharyngitis}
      - name: The statin is ordered
        criterion: {type: fhir-resource-state, resource_type: MedicationRequest, search: code=617310&status=active}
      - name: One order in all
        criterion: {type: fhir-resource-state, resource_type: MedicationRequest, written: true, count: 1}
      - name: Changed nothing else
        weight: 0
        required: true
        criterion: {type: no-other-changes}
