{#- With no `to`, the model is itself a reconciliation. An accepted variance that has gone only warns. -#}
{% test reconciles(model, to=none, total=none, by=none, ours=none, theirs=none, period=none, sum_ledger=false, decimals=none, tolerance=0, accepted=none, quarantine=none, quarantined=none) %}
    {% do weir.refuse_others(kwargs) %}
    {{ config(
        meta={'dimension': 'accuracy', 'show_rows': true},
        error_if="> 0 and count(*) > count(case when status = 'unused' then 1 end)",
    ) }}
    {% if to %}
        select
            {%- for name in weir.as_list(by) %}
            {{ weir.identifier(name) }},
            {%- endfor %}
            {%- for name in ['ledger_amount', 'warehouse_amount', 'variance'] + (['variance_in_quarantine'] if quarantine else []) %}
            {{ weir.plain_text(name) if decimals is none else name }} as {{ name }},
            {%- endfor %}
            status,
            problem
        from (
            {{ weir.reconciliation(model, to, total, by, ours, theirs, period, sum_ledger, decimals, tolerance, accepted, quarantine, quarantined) }}
        ) as reconciliation
        where status in ('unreconciled', 'unused')
    {% else %}
        select * from {{ model }}
        where not coalesce(status = 'open' or (status in ('reconciled', 'accepted') and variance is not null), false)
    {% endif %}
{% endtest %}
