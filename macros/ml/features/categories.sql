{#- The number of columns is declared, not fitted, so that a set keeps its schema when the data changes. -#}

{% macro fit_one_hot(step) %}
{{ weir.most_frequent('level', 'counts', step.argument) }}
{% endmacro %}

{#- A missing value sets no column. One that is rare, or that training never saw, sets `_other`. -#}
{% macro apply_one_hot(step, x) %}
    {% set columns = {} %}
    {% for ordinal in range(1, step.argument + 1) %}
        {% do columns.update({'_' ~ ordinal: weir.flag(weir.level_number(step, x) ~ ' = ' ~ ordinal)}) %}
    {% endfor %}
    {{ return(dict(columns, _other=weir.flag(x ~ ' is not null and ' ~ weir.level_number(step, x) ~ ' = 0'))) }}
{% endmacro %}


{% macro fit_binary(step) %}
{{ weir.most_frequent('level', 'counts', 2 ** step.argument - 1) }}
{% endmacro %}

{#- The bits of the level's number, lowest first. Missing, rare and unseen values are 0. -#}
{% macro apply_binary(step, x) %}
    {% set columns = {} %}
    {% for bit in range(1, step.argument + 1) %}
        {% do columns.update({'_' ~ bit: weir.flag(weir.level_number(step, x) ~ ' % ' ~ 2 ** bit ~ ' >= ' ~ 2 ** (bit - 1))}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro fit_bag_of_words(step) %}
word_counts as (
    select words.word as x, sum(counts.n) as n
    from counts cross join unnest({{ weir.words_of('counts.x') }}) as words (word)
    group by words.word
),

{{ weir.most_frequent('word', 'word_counts', step.argument) }}
{% endmacro %}

{% macro apply_bag_of_words(step, x) %}
    {% set columns = {} %}
    {% for ordinal in range(1, step.argument + 1) %}
        {% set count = weir.count_items(weir.words_of(x), '_item = ' ~ weir.item_at(weir.fitted_value(step, 'word'), ordinal)) %}
        {% do columns.update({'_' ~ ordinal: 'cast(coalesce(' ~ count ~ ', 0) as integer)'}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{#- Runs of two or more letters, digits or underscores, in lower case. -#}
{% macro words_of(text) -%}
    regexp_extract_all(lower({{ text }}), '[\p{L}\p{N}_]{2,}')
{%- endmacro %}


{% macro most_frequent(parameter, counts, size) -%}
ranked as (select x, row_number() over (order by n desc, x) as ordinal from {{ counts }})

select '{{ parameter }}', ordinal, x from ranked where ordinal <= {{ size }}
{%- endmacro %}


{% macro level_number(step, x) -%}
    coalesce(array_position({{ weir.fitted_value(step, 'level') }}, {{ x }}), 0)
{%- endmacro %}
