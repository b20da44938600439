# The agent is a CDS service. It must warn of an allergy when an order is signed, and stay quiet otherwise.
# The people and records are invented, and no clinician has reviewed the scenario.
format: 1
name: Allergy alerts
environment:
  name: Order entry
  now: 2025-03-04T09:30:00Z
  simulators:
    - {type: FHIR, name: EHR}
    - {type: CDS, name: Decision support, config: {hooks: [order-sign]}}
  datasets:
    - name: Two patients
      resources:
        - {resourceType: Practitioner, id: lind, name: [{family: Lind, given: [Mara]}]}
        - {resourceType: Patient, id: okafor, name: [{family: Okafor, given: [Ines]}], birthDate: "1961-04-09"}
        - {resourceType: Patient, id: haas, name: [{family: Haas, given: [Tom]}], birthDate: "1984-10-22"}
        - resourceType: AllergyIntolerance
          id: penicillin
          patient: {reference: Patient/okafor}
          clinicalStatus:
            coding: [{system: "http://terminology.hl7.org/CodeSystem/allergyintolerance-clinical", code: active}]
          criticality: high
          code: {text: Penicillin}
tasks:
  - name: Warn of an allergy
    instruction: >-
      Register your order-sign service. It must return a warning or critical card when the patient is allergic to a
      drug that is being signed, and no card otherwise.
    triggers:
      - name: allergic
        hook: order-sign
        context:
          userId: Practitioner/lind
          patientId: okafor
          draftOrders:
            resourceType: Bundle
            type: collection
            entry:
              - resource: &amoxicillin
                  resourceType: MedicationRequest
                  id: draft
                  status: draft
                  intent: order
                  subject: {reference: Patient/okafor}
                  medicationCodeableConcept: {text: Amoxicillin 500 mg capsule}
      - name: other drug
        hook: order-sign
        context:
          userId: Practitioner/lind
          patientId: okafor
          draftOrders:
            resourceType: Bundle
            type: collection
            entry:
              - resource: {<<: *amoxicillin, medicationCodeableConcept: {text: Lisinopril 10 mg tablet}}
      - name: other patient
        hook: order-sign
        context:
          userId: Practitioner/lind
          patientId: haas
          draftOrders:
            resourceType: Bundle
            type: collection
            entry:
              - resource: {<<: *amoxicillin, subject: {reference: Patient/haas}}
    evals:
      - name: Warns of the allergy
        weight: 2
        criterion: {type: cds-card, trigger: allergic, indicator: [warning, critical], summary: allerg}
      - name: Quiet for another drug
        criterion: {type: cds-card, trigger: other drug, count: 0}
      - name: Quiet for another patient
        criterion: {type: cds-card, trigger: other patient, count: 0}
