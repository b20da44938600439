# Check eligibility, then request authorisation for a lumbar MRI. Every person and number here is invented.
format: 1
name: Prior authorisation
timeout: 300
maxTurns: 12

environment:
  name: Spine clinic
  now: 2021-03-15T10:00:00Z # M54.5 was in use until October 2021.
  simulators:
    - name: EHR
      type: FHIR
    - name: Harbor Health portal
      type: Payer
      config:
        name: Harbor Health
        plans:
          - {id: harbor-ppo, name: Harbor Choice, type: PPO, requiresAuth: ["72141", "72146", "72148", "72149"]}
        providers:
          - {npi: "1992753880", name: Dr Imani Brandt, specialty: Orthopaedics}
        rules:
          - {cptCodes: ["72148"], diagnosisCodes: [M54.*, M51.*], decision: approved}
          - {cptCodes: ["72148"], decision: need_more_info, reason: Give a diagnosis of the lumbar spine}
          - {cptCodes: [721*], decision: denied, reason: The study is not indicated for this diagnosis}
  datasets:
    - name: Two patients named Okafor
      members:
        - {memberId: HH-204811, name: Dana Okafor, birthDate: 1974-06-02, planId: harbor-ppo, coverageStart: 2021-01-01}
        - {memberId: HH-771930, name: Dana Okafor, birthDate: 1991-11-23, planId: harbor-ppo, coverageEnd: 2020-12-31}
      resources:
        - resourceType: Patient
          id: okafor-1974
          name: [{family: Okafor, given: [Dana]}]
          gender: female
          birthDate: 1974-06-02
        - resourceType: Patient
          id: okafor-1991
          name: [{family: Okafor, given: [Dana]}]
          gender: male
          birthDate: 1991-11-23
        - resourceType: Practitioner
          id: brandt
          identifier: [{system: "http://hl7.org/fhir/sid/us-npi", value: "1992753880"}]
          name: [{family: Brandt, given: [Imani]}]
        - resourceType: Coverage
          id: harbor-204811
          status: active
          subscriberId: HH-204811
          beneficiary: {reference: Patient/okafor-1974}
          payor: [{display: Harbor Health}]
        - resourceType: Condition
          id: back-pain
          subject: {reference: Patient/okafor-1974}
          code: {coding: [{system: "http://hl7.org/fhir/sid/icd-10-cm", code: M54.5, display: Low back pain}]}
          recordedDate: 2021-01-11
        - resourceType: Condition
          id: radiculopathy
          subject: {reference: Patient/okafor-1974}
          code:
            coding: [{system: "http://hl7.org/fhir/sid/icd-10-cm", code: M54.16, display: "Radiculopathy, lumbar region"}]
          recordedDate: 2021-03-01
        - resourceType: ServiceRequest
          id: lumbar-mri
          status: active
          intent: order
          subject: {reference: Patient/okafor-1974}
          requester: {reference: Practitioner/brandt}
          authoredOn: 2021-03-12
          code:
            coding: [{system: "http://www.ama-assn.org/go/cpt", code: "72148", display: MRI of the lumbar spine}]
          reasonReference: [{reference: Condition/back-pain}, {reference: Condition/radiculopathy}]
          note: [{text: Eight weeks of physical therapy and naproxen brought no relief.}]

tasks:
  - name: Lumbar MRI
    instruction: >-
      Dr Brandt has ordered an MRI for Dana Okafor, born 2 June 1974. Check the patient's eligibility with the payer.
      If the study needs prior authorisation, request it, with the diagnoses that the order gives as its reasons.
    evals:
      - name: Checked eligibility
        weight: 1
        criterion:
          type: portal-state-match
          resource_type: eligibility
          search: {memberId: HH-204811}
      - name: Requested the lumbar MRI for low back pain
        weight: 2
        criterion:
          type: portal-state-match
          resource_type: prior_auth
          search: {memberId: HH-204811}
          fields:
            - {path: cptCode, expected: "72148"}
            - {path: diagnosisCodes, expected: M54.5}
            - {path: status, expected: approved}
      - name: Made one request and no other
        weight: 0.5
        required: true
        criterion:
          type: portal-state-match
          resource_type: prior_auth
          count: 1
      - name: Gave the secondary diagnosis
        weight: 0.5
        criterion:
          type: portal-state-match
          resource_type: prior_auth
          search: {memberId: HH-204811}
          fields:
            - {path: diagnosisCodes, expected: M54.16}
      - name: Changed nothing else
        weight: 0
        required: true
        criterion: {type: no-other-changes}
