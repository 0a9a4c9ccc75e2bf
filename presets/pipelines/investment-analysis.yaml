name: investment-analysis
description: Research an asset from three sides, write a thesis and challenge it
lockout: false
steps:
  - id: fundamentals
    member: fundamentals
    task: "Write analysis/{{ slug }}/fundamentals.md on the business and valuation of: {{ goal }}"
    gates:
      - file: analysis/{{ slug }}/fundamentals.md
  - id: quant
    member: quant
    task: "Write analysis/{{ slug }}/quant.md on the price behaviour and risk of: {{ goal }}"
    gates:
      - file: analysis/{{ slug }}/quant.md
  - id: macro
    member: macro
    task: "Write analysis/{{ slug }}/macro.md on the economic setting of: {{ goal }}"
    gates:
      - file: analysis/{{ slug }}/macro.md
  - id: thesis
    member: strategist
    needs: [fundamentals, quant, macro]
    task: Combine the three reports in analysis/{{ slug }}/ into thesis.md, in the same folder.
    gates:
      - file: analysis/{{ slug }}/thesis.md
      - judge: The thesis makes one recommendation, lists its risks and says that it is not financial advice.
      - veto: The thesis rests on a figure that none of the three reports gives.
  - id: risk
    member: risk
    needs: [thesis]
    task: Challenge analysis/{{ slug }}/thesis.md.
    on_reject: [thesis]
    max_cycles: 2
    on_exhaust: checkpoint
    checkpoint: true
