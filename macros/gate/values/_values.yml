macros:
  - name: clean_text
    description: SQL for the text without its padding; null when that is empty, a null marker or a `missing` code.
    arguments:
      - {name: expression, type: string, description: SQL that yields the landed text.}
      - &data_type {name: data_type, type: string, description: "The column's type, one that `type_family` knows."}
      - &spelling
        name: spelling
        type: optional[dict[str, any]]
        description: Any of the settings of docs/values.md, such as `nulls` and `decimal`. A wrong setting stops compilation.

  - name: read_value
    description: SQL of exactly `data_type`; null when the text is null or has no single exact reading. It never raises.
    arguments:
      - &text {name: text, type: string, description: The name of a column that holds the result of `clean_text`.}
      - *data_type
      - *spelling

  - name: unread_reason
    description: >
      SQL for one short sentence on why `read_value` left a text null. The sentence never holds the value.
      It means nothing for a text that was read, or a null one.
    arguments: [*text, *data_type, *spelling]

  - name: type_family
    description: One of text, integer, decimal, float, boolean, date, timestamp and time; none for an unsupported type.
    arguments:
      - {name: data_type, type: string, description: "A SQL type, in any case."}

  - name: create_value_functions
    description: >
      SQL statements that define, in the schema `weir_state`, the functions that the macros above call.
      Run them before any model; running them again is harmless.
