// Times are shown in the reader's zone. It goes into the address, so a shared link reads the same.
const address = new URL(location);
if (!address.searchParams.has("zone")) {
  address.searchParams.set("zone", Intl.DateTimeFormat().resolvedOptions().timeZone || "UTC");
  location.replace(address);
}
