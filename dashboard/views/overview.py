import plotly.express as px
import streamlit as st

from dashboard import frame
from dashboard.language import t

store = frame.filled_store()
stats = store.stats()
left, right = st.columns(2)
left.metric(t("Documents"), f"{stats['documents']:,}", border=True)
right.metric(t("Duplicate rate"), f"{stats['duplicates'] / stats['documents']:.1%}", border=True)
st.plotly_chart(px.bar(store.reports.days(), x="partition", y="rate", color="layer").update_yaxes(tickformat=".0%"))
st.dataframe(store.reports.clusters())
