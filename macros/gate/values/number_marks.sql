{#- CR, DR and the percent sign, which a number may carry once the contract says what they mean. -#}

{#- Fits a number that is marked as one of `sides`. Its two groups together are the number. -#}
{% macro side_pattern(sides) %}
    {% set mark = '(?i:' ~ sides | join('|') ~ ')' %}
    {{ return('\\A([^A-Za-z]+|.*[0-9].*[^A-Za-z])' ~ mark ~ '\\.?\\z|\\A' ~ mark ~ '(?:\\. +)?([^A-Za-z.].*)\\z') }}
{% endmacro %}


{#- Fits a percentage. Its four groups together are the number. -#}
{% macro percent_pattern() %}
    {% set number = "([-+()−–0-9.,'’ \u00a0\u2009\u202f０-９．，]*)" %}
    {{ return('\\A([-+(−]?)[%％]' ~ number ~ '\\z|\\A' ~ number ~ '[%％]([-)]?)\\z') }}
{% endmacro %}


{#- SQL for the text with a sign in place of CR or DR, and with no percent sign. Two signs then make it no number. -#}
{% macro without_marks(text, spelling) %}
    {% set plain = namespace(sql=text) %}
    {% for side in ['CR', 'DR'] if spelling.negative %}
        {% set plain.sql = weir.replace_all(plain.sql, weir.side_pattern([side]), ('-' if side == spelling.negative else '+') ~ '$1$2') %}
    {% endfor %}
    {{ return(weir.replace_all(plain.sql, weir.percent_pattern(), '$1$2$3$4') if spelling.percent else plain.sql) }}
{% endmacro %}


{#- SQL for a number's currency sign or code, or null. -#}
{% macro currency_of(text) -%}
    nullif(regexp_extract({{ text }}, {{ weir.literal(weir.number_patterns().currency) }}), '')
{%- endmacro %}


{#- SQL for the power of ten that a percent sign stands for. -#}
{% macro percent_power(text, spelling) %}
    {{ return('if(%s, -2, 0)' % weir.fully_matches(text, '.*[%％].*') if spelling.percent == 'fraction' else 0) }}
{% endmacro %}


{#- Among fractions, 0.125 is how a workbook stores 12.5%, but 12.5 has more likely lost its sign. -#}
{% macro lacks_percent_sign(text) -%}
    not {{ weir.fully_matches(text, '.*[%％].*|-?(?:0|0?[.,][0-9]+|1(?:[.,]00?)?)') }}
{%- endmacro %}
