export * from "./controls";
export * from "./SidePanel";
export * from "./states";
export * from "./surfaces";
export * from "./time";
export * from "./TimeInput";
export * from "./VirtualTable";
